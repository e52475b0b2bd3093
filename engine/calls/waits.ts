/** The calls that pause a run until something outside it happens. */
import { HoldpointError } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import type { EventTopic } from '../events.ts';
import type { Execution } from '../execution.ts';
import { isFinished, type Call, type Wait } from '../journal.ts';
import type { CallLog } from '../replay/call-log.ts';
import { Pause, type NodePass } from '../replay/node-pass.ts';

/** Each run that ends makes the node start again, and read the records of all the others. */
const MAX_AWAITED_RUNS = 1000;

export const ENDLESS_WAIT =
  'This wait could never end: that run cannot end before this one has. It is this run, is queued behind it on its thread, or waits for it.';

interface Waiting {
  execution: Execution;
  callLog: CallLog;
  call: Call;
  /** Without it, the wait has no end of its own. */
  ms: number | undefined;
}

/** Judged by the time of the claim: an answer is refused from then on, so none can arrive unseen. */
function isDue({ call, callLog }: Waiting): boolean {
  return call.notBefore !== null && call.notBefore <= callLog.openedAt;
}

function begun({ callLog, ms }: Waiting): Pick<Call, 'attempts' | 'notBefore'> {
  return { attempts: 1, notBefore: ms === undefined ? null : Math.ceil(callLog.now() + ms) };
}

function end({ execution, call }: Waiting, outcome: Partial<Call>): Promise<void> {
  return execution.endingOrder.storing(execution.save(call, outcome));
}

/** Pauses until its time is up. Whoever answers a question finishes its call, and this is then not reached. */
export async function waitUntilDue(waiting: Waiting, kind: 'input' | 'timer'): Promise<void> {
  const { execution, call } = waiting;
  if (isDue(waiting)) return end(waiting, { status: 'succeeded', result: {} });
  if (call.attempts === 0) execution.asks.set(call.id, { call: Object.assign(call, begun(waiting)) });
  throw new Pause([{ kind, id: call.id, until: call.notBefore ?? undefined }]);
}

/** Pauses until `look` finds the call's result, or its time is up. `look` also sees to it that the step is woken. */
async function waitUntilFound(waiting: Waiting, wait: Wait, look: () => Promise<Json | undefined>): Promise<void> {
  const { execution, call } = waiting;
  if (execution.host.isEnding) throw new Pause();
  if (call.attempts === 0) await execution.save(call, begun(waiting));
  let result: Json | undefined;
  try {
    result = await execution.budget.excluding(look);
  } catch (error) {
    if (!(error instanceof HoldpointError)) throw execution.halt({ abandoned: error });
    return end(waiting, { status: 'failed', error: { code: error.code, message: error.message } });
  }
  if (result === undefined && !isDue(waiting)) throw new Pause([{ ...wait, until: call.notBefore ?? undefined }]);
  await end(waiting, { status: 'succeeded', result: result ?? {} });
}

/**
 * A node that races an event in a loop leaves a losing wait behind at each turn, which would take the event unseen. So a
 * wait shares the event of an open one that the node has gone on from. Waits that begin together each take their own.
 */
export async function awaitEvent(waiting: Waiting, pass: NodePass, event: EventTopic): Promise<Json | undefined> {
  const { execution, call, ms } = waiting;
  const { openEvents, answeredCalls } = pass;
  const open = openEvents.get(call.digest);
  if (call.attempts === 0 && open && open.answeredCalls < answeredCalls)
    call.args = { ...event, takerId: open.takerId };
  const { takerId = call.id } = call.args as { takerId?: string };
  if (ms === undefined) openEvents.set(call.digest, { takerId, answeredCalls });
  if (!isFinished(call)) {
    execution.holdIfGuessing(pass);
    const look = (): Promise<Json | undefined> => execution.host.platform.takeEvent(takerId, event);
    await waitUntilFound(waiting, { kind: 'event', id: call.id, event }, look);
  }
  await execution.endingOrder.turnOf(call);
  const { data } = call.result as { data?: Json };
  if (data !== undefined && openEvents.get(call.digest)?.takerId === takerId) openEvents.delete(call.digest);
  return data;
}

export async function awaitRun(waiting: Waiting, id: string): Promise<Json | undefined> {
  const { execution, callLog, call } = waiting;
  if (call.attempts === 0) checkAwaitedRuns(execution, callLog);
  if (!isFinished(call))
    await waitUntilFound(waiting, { kind: 'run', id }, () => execution.host.platform.watchRun(call.id, id));
  await execution.endingOrder.turnOf(call);
  if (call.error) throw new HoldpointError(call.error.code, call.error.message);
  if (call.result === null) throw new HoldpointError('NOT_FOUND', 'The run has been erased.');
  return Object.hasOwn(call.result as object, 'id') ? call.result : undefined;
}

function checkAwaitedRuns(execution: Execution, { calls }: CallLog): void {
  const awaited = calls.filter((call) => call.kind === 'run' && call.name === 'waitForRun' && !isFinished(call));
  if (awaited.length <= MAX_AWAITED_RUNS) return;
  throw execution.fail('CALL_LIMIT', `A step may wait for ${MAX_AWAITED_RUNS} runs at once. Wait for them in groups.`);
}
