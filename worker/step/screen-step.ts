import { recordHits } from '../../runtime/audit/guardrail-hits.ts';
import type { Actor } from '../../runtime/audit/record.ts';
import type { Work } from '../../runtime/db/writer.ts';
import { openHandoff } from '../../runtime/handoffs/open-and-release.ts';
import { gravest, type Hit } from '../../sdk/guardrails/guardrail.ts';
import { failureOfHit, handedOff, type Side } from '../../sdk/guardrails/screen.ts';
import type { Finish, HeldStep, StepEnding } from './held-step.ts';

/** Finishes a step whose text has been masked, in the way that its guardrails' hits call for. */
export function finishScreened(run: HeldStep, finish: Finish, side: Side, hits: Hit[]): Promise<StepEnding> {
  if (hits.length === 0) return run.finish(finish);
  const { agent, step, state } = run;
  const actor: Actor = side === 'input' ? 'system' : `node:${step.node}`;
  const entry = { tenant: step.tenant, runId: step.runId, stepId: step.id, actor };
  const record: Work<void> = (write) => recordHits(write, agent, { side, hits }, entry);
  const hit = gravest(hits);
  if (!hit) return run.finish({ ...finish, alongside: record });
  const failure = failureOfHit(hit, side);
  if (hit.action === 'block') return run.fail(failure, { alongside: record });

  const { outcome, reply } = handedOff(agent, state, finish.outcome, side, failure);
  const alongside: Work<void> = async (write) => {
    await record(write);
    await openHandoff(write, step.id, step.runId, { reason: 'GUARDRAIL', summary: failure.message }, actor);
  };
  return run.finish({ ...finish, outcome, reply, alongside });
}
