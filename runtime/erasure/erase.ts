import pRetry from 'p-retry';
import { z } from 'zod';
import { userIdText } from '../../engine/text-fields.ts';
import { findThread, type Caller } from '../access/ownership.ts';
import { audit } from '../audit/record.ts';
import type { Sql, Write } from '../db/database.ts';
import { deleteMemoriesOf } from '../memory/memory-rows.ts';
import { forgetAnswers } from '../requests/receipts.ts';
import { notFound } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { deleteSchedules } from '../schedules/schedule-rows.ts';
import {
  deleteThreads,
  forgetReadsOf,
  gaveWay,
  stopThreads,
  threadsAndCopies,
  threadsOfUser,
  threadsWrittenTo,
} from './delete-threads.ts';

export const erasureSchema = z.object({
  threadIds: z.array(z.string()).describe('The threads that were erased.'),
  runIds: z.array(z.string()),
  keptThreadIds: z
    .array(z.string())
    .describe('Threads that these did not open, but started a run or posted a message on. They were left as they are.'),
});

export type Erasure = z.infer<typeof erasureSchema>;

export async function eraseThread(runtime: Runtime, caller: Caller, threadId: string): Promise<Erasure> {
  const { id } = await findThread(runtime.db, caller, threadId);
  return erase(runtime, caller, 'thread', (sql) => threadsAndCopies(sql, [id]));
}

export async function eraseUser(runtime: Runtime, caller: Caller, userId: string): Promise<Erasure> {
  if (!userIdText.safeParse(userId).success) throw notFound('user');
  return erase(runtime, caller, 'user', (sql) => threadsOfUser(sql, caller.tenant, userId), userId);
}

async function erase(
  { writer, states }: Runtime,
  { tenant, actor }: Caller,
  what: 'thread' | 'user',
  find: (sql: Sql) => Promise<string[]>,
  userId?: string,
): Promise<Erasure> {
  async function attempt(write: Write): Promise<Erasure> {
    // These go first, so that no tick opens a thread behind the search.
    const schedules = userId === undefined ? 0 : await deleteSchedules(write, { tenant, actor }, { userId });
    const toDelete = await stopThreads(write, find, actor);
    const { threadIds } = toDelete;
    const memories = userId === undefined ? 0 : await deleteMemoriesOf(write, { tenant, userId });
    if (threadIds.length + schedules + memories === 0) throw notFound(what);
    const keptThreadIds = await threadsWrittenTo(write.sql, threadIds);
    await forgetReadsOf(write, toDelete.runIds, tenant);
    await forgetAnswers(write, tenant);
    await deleteThreads(write, toDelete, tenant, actor);
    // It does not name the user: that would keep what was to be erased.
    await audit(write, { tenant, actor, action: `${what}.erased`, detail: { threadIds } });
    return { ...toDelete, keptThreadIds };
  }
  const erasure = await pRetry(() => writer.transaction('upkeep', attempt), {
    retries: 20,
    minTimeout: 20,
    maxTimeout: 1000,
    randomize: true,
    shouldRetry: ({ error }) => gaveWay(error),
  });
  states.forget(erasure.threadIds);
  return erasure;
}
