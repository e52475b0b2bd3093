/**
 * The last step of a run that has effects to undo. Each undo is a tool call like any other, so it is recorded, gated and
 * retried, and the step may pause. One that cannot be done does not hold up the rest: staff are handed it at the end.
 */
import { failureOf, HoldpointError, type Failure } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import { UNDO } from '../../graph/routing.ts';
import type { HandoffRequest, UndoReport } from '../../sdk/runs.ts';
import { callTool } from '../calls/call-tool.ts';
import { askPerson } from '../calls/send-call.ts';
import { undoArguments } from '../calls/undo-plan.ts';
import { Execution } from '../execution.ts';
import { isUnsettled, type Call } from '../journal.ts';
import { Pause } from '../replay/node-pass.ts';
import { pause, type StepEnding } from './end-step.ts';
import type { HeldStep } from './held-step.ts';

const CRASHED = { code: 'STEP_CRASHED', message: 'An undo kept taking its worker down, so no more were tried.' };

/** With `givesUp`, the step keeps crashing its worker, so nothing more is sent. */
export async function undoRun(held: HeldStep, givesUp: boolean): Promise<StepEnding> {
  const { host, agent } = held;
  // No spent budget stops an undo. Its key follows from its effect's alone, wherever the run came to end.
  const execution = new Execution({ ...host, agent: { ...agent, limits: { rounds: 1 } }, keySeed: UNDO }, UNDO);
  const abandon = (): void => void execution.halt({ abandoned: host.signal.reason });
  host.signal.addEventListener('abort', abandon);
  const failures: UndoReport['failures'] = [];
  try {
    for (const effect of await held.effectsToUndo()) {
      const error = await undo(execution, effect, givesUp);
      if (error) failures.push({ callId: effect.id, tool: effect.name, error });
    }
  } catch (error) {
    if (execution.halted && 'abandoned' in execution.halted) throw execution.halted.abandoned;
    if (!(error instanceof Pause)) throw error;
    return await pause(held, error.waits, [...execution.asks.values()]);
  } finally {
    host.signal.removeEventListener('abort', abandon);
  }
  const isDone = failures.length === 0;
  await held.closeUndo({ status: isDone ? 'done' : 'incomplete', failures }, isDone ? undefined : handoffOf(failures));
  return { result: 'closed' };
}

/** Returns why the effect still stands, if it does. Throws `Pause` while that is not known. */
async function undo(execution: Execution, effect: Call, givesUp: boolean): Promise<Failure | undefined> {
  const { calls } = await execution.open();
  const tries = (): Call[] => calls.filter(({ undoes }) => undoes === effect.id);
  const isUndone = (): boolean => tries().some(({ status }) => status === 'succeeded');
  if (isUndone()) return undefined;
  const error = givesUp ? CRASHED : await send(execution, effect);
  if (isUndone()) return undefined;
  const unsettled = tries().find(isUnsettled);
  if (unsettled) await askPerson(execution, unsettled);
  return error ?? { code: 'TOOL_FAILED', message: 'The undo was answered without being carried out.' };
}

async function send(execution: Execution, effect: Call): Promise<Failure | undefined> {
  const { tools } = execution.host.agent;
  // Each is a branch of its own, so that no undo waits for the node to ask again for an earlier one.
  const pass = execution.newPass(`0.${effect.id}/`, { patienceMs: 0, undoes: effect.id });
  async function call(): Promise<unknown> {
    const tool = tools.get(effect.undo?.tool ?? '');
    if (!tool) throw new HoldpointError('TOOL_NOT_ALLOWED', `The agent no longer has the tool "${effect.undo?.tool}".`);
    const args = await argumentsOf(execution, effect);
    return execution.track(pass, () => callTool(execution, pass, tool, args, { key: effect.id }));
  }
  execution.host.signal.throwIfAborted();
  const { result, waits } = await pass.run(call);
  const { halted } = execution;
  if (halted && 'failure' in halted) {
    // A broken policy or tool fails only its own undo.
    execution.halted = undefined;
    return halted.failure;
  }
  if (halted || !result) throw new Pause(waits);
  return 'error' in result ? failureOf(result.error, UNDO) : undefined;
}

/** An effect has none recorded if a person gave its result, or if working them out threw. */
async function argumentsOf(execution: Execution, effect: Call): Promise<Json> {
  const { agent, supervision } = execution.host;
  if (effect.undo?.args !== undefined) return effect.undo.args;
  return supervision.enter({ node: UNDO, tool: effect.name }, () =>
    undoArguments(agent.tools.get(effect.name), effect),
  );
}

function handoffOf(failures: UndoReport['failures']): HandoffRequest {
  const lines = failures.map(({ callId, tool, error }) => `"${tool}" (call ${callId}) still stands: ${error.message}`);
  return { reason: 'UNDO_FAILED', summary: ['The run could not undo all that it did.', ...lines].join('\n') };
}

/** For a thread that staff have already, for another reason. They must hear of this too. */
export function joinedHandoff(undo: HandoffRequest, earlier: HandoffRequest): HandoffRequest {
  return { ...undo, summary: `${undo.summary}\n\n${earlier.reason}: ${earlier.summary}` };
}
