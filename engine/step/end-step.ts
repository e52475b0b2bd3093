/** The four ways in which an execution leaves its step. */
import type { Changes } from '../../graph/changes.ts';
import type { Failure } from '../../graph/errors.ts';
import { textOf, type Message } from '../../graph/messages.ts';
import { closeRound, type Outcome } from '../../graph/planner.ts';
import { failedReply } from '../../sdk/agent.ts';
import { gravest } from '../../sdk/guardrails/guardrail.ts';
import { failureOfHit, handedOff } from '../../sdk/guardrails/screen.ts';
import type { Ask, Wait } from '../journal.ts';
import type { HeldStep, Screening } from './held-step.ts';

export type StepEnding =
  | { result: 'succeeded' | 'closed' }
  | { result: 'paused'; waits: Wait[] }
  | { result: 'failed'; failure: Failure; cause?: unknown };

interface Done {
  outcome: Outcome;
  hasLooseEnds?: boolean;
  /** What round 0 tells the user, where no node will run. */
  reply?: string | undefined;
}

/** Finishes a step whose text has been masked, in the way that its guardrails' hits call for. */
export async function succeed(held: HeldStep, done: Done, found: Screening): Promise<StepEnding> {
  const hit = gravest(found.hits);
  if (!hit) return commit(held, done, found.hits.length > 0 ? found : undefined);
  const failure = failureOfHit(hit, found.side);
  if (hit.action === 'block') return fail(held, failure, { screening: found });
  const ending = handedOff(held.agent, held.state, done.outcome, found.side, failure);
  return commit(held, { ...done, ...ending }, { ...found, handoff: { reason: 'GUARDRAIL', summary: failure.message } });
}

export async function pause(held: HeldStep, waits: Wait[], asks: Ask[] = []): Promise<StepEnding> {
  await held.park(waits, asks);
  return { result: 'paused', waits };
}

export async function fail(
  held: HeldStep,
  failure: Failure,
  { cause, screening }: { cause?: unknown; screening?: Screening } = {},
): Promise<StepEnding> {
  const reply = await held.host.supervision
    .enter({ node: held.step.node }, () => failedReply(held.agent, held.state, failure))
    // A `fallback` that had to be cut off must not hide the run's own error.
    .catch(() => undefined);
  await held.fail(failure, reply, screening);
  if (failure.code !== 'CANCELLED' && !screening) await report(held, false);
  return { result: 'failed', failure, cause };
}

export async function close(held: HeldStep): Promise<StepEnding> {
  await held.closeSettled();
  return { result: 'closed' };
}

async function commit(
  held: HeldStep,
  { outcome, hasLooseEnds = false, reply }: Done,
  screening: Screening | undefined,
): Promise<StepEnding> {
  const { agent, state, step } = held;
  const round = await held.finish({
    outcome,
    hasLooseEnds,
    screening,
    closeRound(outcomes) {
      const { changes, tasks, joins } = closeRound(agent.graph, state, outcomes, step.joins ?? {});
      const said = step.round > 0 ? replyIn(changes, agent.graph.schema.messageFields) : reply;
      return { changes, tasks, joins, reply: said };
    },
  });
  if (round?.tasks.length === 0 && step.round > 0 && !step.ending && !screening) await report(held, true);
  return { result: 'succeeded' };
}

/** A step with a screening does not report, since storing its hits has counted as a failure already. */
async function report(held: HeldStep, healthy: boolean): Promise<void> {
  const { name, definition } = held.agent;
  if (definition.breaker) await held.report(`agent:${name}`, definition.breaker, healthy);
}

/** The last thing that the assistant said in these changes. */
function replyIn(changes: Changes, fields: string[]): string | undefined {
  const written = fields.flatMap((field) => {
    const change = changes[field];
    return !change || 'set' in change ? [] : (('append' in change ? change.append : change.merge) as Message[]);
  });
  const said = written.findLast((message) => message.role === 'assistant' && textOf(message) !== '');
  return said && textOf(said);
}
