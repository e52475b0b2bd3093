/**
 * The calls that pause a run until something outside it happens. A node may race them. So a wait that could end does so only
 * when the node can do nothing else, and in the order in which things happened. A loser then takes no event that the node
 * goes on to wait for again.
 */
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
  pass: NodePass;
  callLog: CallLog;
  call: Call;
  /** Without it, the wait has no end of its own. */
  ms: number | undefined;
}

/** What a wait has found, and when that happened. `take` gives nothing if another wait has been given it since. */
interface Found {
  at: number;
  take(): Promise<Json | undefined>;
}

/** Pauses until its time is up. Whoever answers a question finishes its call. */
export async function awaitTime(waiting: Waiting, kind: 'input' | 'timer'): Promise<void> {
  const { execution, call } = waiting;
  if (isFinished(call)) return execution.endingOrder.turnOf(call);
  if (call.attempts === 0) execution.asks.set(call.id, { call: Object.assign(call, begun(waiting)) });
  return endOrPause(waiting, { kind, id: call.id }, waiting.pass.answeredCalls, undefined);
}

export async function awaitEvent(waiting: Waiting, event: EventTopic): Promise<Json | undefined> {
  const { execution, pass, call } = waiting;
  const { platform } = execution.host;
  if (!isFinished(call)) execution.holdIfGuessing(pass);
  await watch(waiting, { kind: 'event', id: call.id, event }, async () => {
    const at = await platform.watchEvent(call.id, event);
    return at === undefined ? undefined : { at, take: () => platform.takeEvent(call.id, event) };
  });
  return (call.result as { data?: Json }).data;
}

export async function awaitRun(waiting: Waiting, id: string): Promise<Json | undefined> {
  const { execution, callLog, call } = waiting;
  if (call.attempts === 0) checkAwaitedRuns(execution, callLog);
  await watch(waiting, { kind: 'run', id }, async () => {
    const ended = await execution.host.platform.watchRun(call.id, id);
    return ended && ended.at <= (call.notBefore ?? Infinity)
      ? { at: ended.at, take: async () => ended.run }
      : undefined;
  });
  if (call.error) throw new HoldpointError(call.error.code, call.error.message);
  if (call.result === null) throw new HoldpointError('NOT_FOUND', 'The run has been erased.');
  return Object.hasOwn(call.result as object, 'id') ? call.result : undefined;
}

function begun({ callLog, ms }: Waiting): Pick<Call, 'attempts' | 'notBefore'> {
  return { attempts: 1, notBefore: ms === undefined ? null : Math.ceil(callLog.now() + ms) };
}

/** Where `look` finds nothing, it has seen to it that the step is woken when there is something. */
async function watch(waiting: Waiting, wait: Wait, look: () => Promise<Found | undefined>): Promise<void> {
  const { execution, pass, call } = waiting;
  const { answeredCalls } = pass;
  if (isFinished(call)) return execution.endingOrder.turnOf(call);
  if (execution.host.isEnding) throw new Pause();
  if (call.attempts === 0) await execution.save(call, begun(waiting));
  let found: Found | undefined;
  try {
    found = await execution.budget.excluding(look);
  } catch (error) {
    if (!(error instanceof HoldpointError)) throw execution.halt({ abandoned: error });
    return execution.save(call, { status: 'failed', error: { code: error.code, message: error.message } });
  }
  await endOrPause(waiting, wait, answeredCalls, found);
}

async function endOrPause(
  waiting: Waiting,
  wait: Wait,
  answeredCalls: number,
  found: Found | undefined,
): Promise<void> {
  const { execution, pass, callLog, call } = waiting;
  // Judged by the time of the claim: an answer is refused from then on, so none can arrive unseen.
  const dueAt = call.notBefore !== null && call.notBefore <= callLog.openedAt ? call.notBefore : undefined;
  const at = found?.at ?? dueAt;
  // Of two waits for one event, the one that the node came to later is the one that it is waiting on.
  if (at !== undefined) await pass.whenIdle([at, -answeredCalls, call.position]);
  const result = (found && (await execution.record(() => found.take()))) ?? (dueAt === undefined ? undefined : {});
  if (result === undefined) throw new Pause([{ ...wait, until: call.notBefore ?? undefined }]);
  await execution.save(call, { status: 'succeeded', result, finishedAt: callLog.nextEndOfWait() });
}

function checkAwaitedRuns(execution: Execution, { calls }: CallLog): void {
  const awaited = calls.filter((call) => call.kind === 'run' && call.name === 'waitForRun' && !isFinished(call));
  if (awaited.length <= MAX_AWAITED_RUNS) return;
  throw execution.fail('CALL_LIMIT', `A step may wait for ${MAX_AWAITED_RUNS} runs at once. Wait for them in groups.`);
}
