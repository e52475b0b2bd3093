import { z } from 'zod';
import type { Person } from '../../engine/calls/eligibility.ts';
import { resolutionOf } from '../../engine/calls/resolution.ts';
import { messageOf, type Failure } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import { parseResult } from '../../sdk/tool.ts';
import { checkedId, found, type Caller } from '../access/ownership.ts';
import { giveBackAllowance } from '../allowances/allowance-rows.ts';
import { objectionTo } from '../approvals/save-decision.ts';
import { audit, type Actor } from '../audit/record.ts';
import { json, type Write } from '../db/database.ts';
import { releaseSlots } from '../guards/slots.ts';
import { conflict, invalid } from '../requests/refusal.ts';
import { lockRun } from '../runs/lock-run.ts';
import type { Runtime } from '../runtime.ts';
import { wakeSteps } from '../steps/wake-steps.ts';
import { CALL_DIGEST } from './read-calls.ts';

export const resolutionSchema = z.strictObject({
  happened: z.boolean(),
  result: z.unknown().optional().describe('What the tool would have returned. It must fit the tool’s output schema.'),
});

/** Records what became of an effect whose outcome is unknown. */
export async function resolveEffect(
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
  if (
    !(await writer.transaction('effect.resolve', (write) => saveResolution(write, call, { happened, result, actor })))
  )
    throw isKnown();
}

interface Resolution {
  happened: boolean;
  result: Json;
  actor: Actor;
}

/** Returns false if the effect's outcome is not, or no longer, unknown. */
async function saveResolution(
  write: Write,
  call: { id: string; runId: string; stepId: string; name: string },
  { happened, result, actor }: Resolution,
): Promise<boolean> {
  const { id, runId, stepId, name } = call;
  const { sql } = write;
  const run = await lockRun(write, runId);
  const unknown = await sql.call.findFirst({ where: { id, status: 'unknown' }, select: { error: true } });
  if (!unknown) return false;
  const resolved = resolutionOf({ name, error: unknown.error as Failure | null }, happened, result);
  const [{ digest }] = await sql.$queryRaw<[{ digest: string }]>`
    UPDATE calls c SET status = ${resolved.status}::call_status, result = ${json(resolved.result)}, is_resolved = true,
      error = ${json(resolved.error)}, finished_at = CASE WHEN ${resolved.status !== 'pending'}::boolean THEN now() END,
      sent_at = CASE WHEN ${resolved.status !== 'pending'}::boolean THEN sent_at END
    WHERE id = ${id}::uuid RETURNING ${CALL_DIGEST} AS digest`;
  await audit(write, {
    tenant: run.tenant,
    runId,
    stepId,
    actor,
    action: 'effect.resolved',
    detail: { callId: id, happened, digest },
  });
  await wakeSteps(write, [stepId]);
  await releaseSlots(write, { stepIds: [stepId], holderId: id });
  if (!happened) await giveBackAllowance(write, id);
  return true;
}
