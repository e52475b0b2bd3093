import { checkedId, found, type Caller } from '../access/ownership.ts';
import { audit } from '../audit/record.ts';
import { notFound } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { memoryView, reachable, SHOWN, type MemoryView } from './view.ts';

/** With a `userId`, another user's memory is not found. */
export function deleteMemory(
  { writer }: Runtime,
  caller: Caller,
  id: string,
  userId: string | undefined,
): Promise<MemoryView> {
  const { tenant, actor } = caller;
  const where = { AND: [reachable(caller), { id: checkedId(id, 'memory'), userId }] };
  return writer.transaction('upkeep', async (write) => {
    const memory = found(await write.sql.memory.findFirst({ where, select: SHOWN }), 'memory');
    if ((await write.sql.memory.deleteMany({ where })).count === 0) throw notFound('memory');
    // It is filed under the run that wrote the memory, so that erasing the user takes their name out of it too.
    await audit(write, {
      tenant,
      actor,
      runId: memory.runId,
      action: 'memory.deleted',
      detail: { memoryId: memory.id },
    });
    return memoryView(memory);
  });
}
