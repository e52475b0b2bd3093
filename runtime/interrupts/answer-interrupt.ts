import { z } from 'zod';
import type { Json } from '../../graph/json.ts';
import { Screen } from '../../sdk/guardrails/screen.ts';
import { checkedId, findRun, found, type Caller } from '../access/ownership.ts';
import { conflict } from '../requests/refusal.ts';
import { once } from '../runs/idempotency.ts';
import type { Runtime } from '../runtime.ts';
import { answerScreened, recordingBlocks } from './screen-answer.ts';

export const answerSchema = z.strictObject({ interruptId: z.string(), value: z.unknown() });

/** Answers one `ctx.interrupt`. An approval is no interrupt, so this can never decide one. */
export async function answerInterrupt(
  { db, agents, writer }: Runtime,
  caller: Caller,
  runId: string,
  body: z.infer<typeof answerSchema>,
  repeatable?: { key: unknown[] | undefined; sent: unknown },
): Promise<void> {
  const run = await findRun(db, caller, runId);
  const where = { id: checkedId(body.interruptId, 'interrupt'), runId: run.id, kind: 'interrupt' };
  const call = await db.call.findFirst({ where, select: { id: true, args: true } });
  const isForUser = (call?.args as { to?: string } | undefined)?.to === 'user';
  const { id } = found(isForUser || caller.userId === undefined ? call : null, 'interrupt');
  const agent = agents.nearest(run.agent, run.version);
  const screen = agent && isForUser ? new Screen(agent, 'input') : undefined;
  const value = screen?.value(body.value as Json) ?? (body.value as Json);
  const author = { tenant: run.tenant, runId: run.id, actor: caller.actor };
  const given = { ...author, agent, interruptId: id, value, hits: screen?.hits ?? [] };
  const answering = writer.transaction('interrupt.answer', (write) =>
    once(write, repeatable?.key, repeatable?.sent, async () => {
      if (await answerScreened(write, given)) return run.id;
      throw conflict('INTERRUPT_CLOSED', 'This question has been answered, has timed out, or is no longer asked.');
    }),
  );
  await recordingBlocks(writer, answering);
}
