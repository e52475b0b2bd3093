import { z } from 'zod';
import { messageOf } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import { parseResult } from '../../sdk/tool.ts';
import { checkedId, found, type Caller } from '../access/scope.ts';
import { objectionTo, type Person } from '../approvals/save-decision.ts';
import { resolveEffect } from '../interrupts/save-answer.ts';
import { conflict, invalid } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';

export const resolutionSchema = z.strictObject({
  happened: z.boolean(),
  result: z.unknown().optional().describe('What the tool would have returned. It must fit the tool’s output schema.'),
});

/** Records what became of an effect whose outcome is unknown. */
export async function resolve(
  { db, agents, writer }: Runtime,
  { tenant, actor, ...person }: Caller & Person,
  id: string,
  { happened, result: given }: z.infer<typeof resolutionSchema>,
): Promise<void> {
  const where = { id: checkedId(id, 'effect'), effect: { not: null }, run: { tenant } };
  const call = found(
    await db.call.findFirst({ where, include: { run: { select: { agent: true, version: true } } } }),
    'effect',
  );
  // Whoever may not approve a call may not say what became of it either.
  const approval = await db.approval.findFirst({ where: { callId: call.id, status: 'approved' } });
  const objection = approval && objectionTo(person, approval, true);
  if (objection) throw objection;
  const isKnown = (): Error => conflict('OUTCOME_KNOWN', 'The outcome of this effect is not, or no longer, unknown.');
  if (call.status !== 'unknown') throw isKnown();

  const tool = agents.nearest(call.run.agent, call.run.version)?.tools.get(call.name);
  let result = (given ?? null) as Json;
  try {
    if (happened && tool) result = parseResult(tool, given);
  } catch (error) {
    throw invalid(`result: the node expects what "${call.name}" returns. ${messageOf(error)}`);
  }
  if (!(await writer.transaction('effect.resolve', (write) => resolveEffect(write, call, { happened, result, actor }))))
    throw isKnown();
}
