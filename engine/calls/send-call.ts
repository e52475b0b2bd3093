/**
 * Takes a tool or model call one attempt further: through its guards, its check and its send, to a result, a backoff
 * or a question for a person. Each transition is stored before the next begins. Backing off is pausing, so a call
 * makes at most one attempt in each execution of its step.
 */
import type { Json } from '../../graph/json.ts';
import { CallError, ModelError, ToolError } from '../../sdk/errors.ts';
import type { Usage } from '../../sdk/models/usage.ts';
import { backoffMs, type Guards, type RetryPolicy } from '../../sdk/policies.ts';
import { digestOf } from '../digest.ts';
import type { Execution } from '../execution.ts';
import { slotsOf, type Slot } from '../guards/admit.ts';
import { addUsage, isUnsettled, RESTORED, sentArguments, type Call, type Wait } from '../journal.ts';
import { mayHaveAnotherKey } from '../replay/after-restore.ts';
import type { CallLog } from '../replay/call-log.ts';
import { Pause } from '../replay/node-pass.ts';
import { isBlocked } from '../supervision.ts';
import type { Allowed } from './allowance.ts';

/** One retry: enough for a blip, and no storm when a dependency is down. */
export const DEFAULT_ATTEMPTS = 2;
/** Half of the 24 hours for which providers such as Stripe remember an idempotency key. */
const EFFECT_RETRY_MS = 12 * 3_600_000;
/** Of a call's time limit. It is enough to read an answer that has already come. */
const LAST_PART_MS = 1000;

export interface Operation {
  /** Opens a sentence, as in `Tool "pay"`. */
  label: string;
  guards: Guards;
  timeoutMs: number;
  retry: RetryPolicy;
  /** After a restore, the effect may have been sent through that backup, under another key. */
  hasBackupEffect?: boolean;
  check?: ((signal: AbortSignal) => unknown) | undefined;
  send(signal: AbortSignal): Promise<{ result: Json; usage?: Usage | null }>;
  undoArguments?(): Promise<Json>;
  /** Names a fault that the tool or model did not name itself. */
  classify(thrown: unknown): CallError;
}

/** The call was carried out, but what came back cannot be used. */
export class UnusableResult extends ToolError {}

export interface Attempt {
  execution: Execution;
  callLog: CallLog;
  call: Call;
  operation: Operation;
  allowed?: Allowed | undefined;
  /** Stops reads and checks. It never reaches an effect. */
  signal: AbortSignal;
}

/** Returns when the call has succeeded or failed, and throws `Pause` while it has done neither. */
export async function attemptCall(attempt: Attempt): Promise<void> {
  const { execution, callLog, call, operation } = attempt;
  if (call.status === 'unknown') throw new Pause([{ kind: 'effect', id: call.id }]);
  if (isUnsettled(call) && !mayResend(attempt, callLog.now())) return askPerson(execution, call);
  if (call.notBefore !== null && call.notBefore > callLog.now()) throw backingOff(call, call.notBefore);
  const slots = slotsOf(operation.guards, execution.host.identity.tenant);
  await execution.queues.inTurn(slots, async () => {
    if (slots.length > 0) await waitBehindRefused(attempt, slots);
    await attemptNow(attempt);
  });
}

/** A call does not ask for a slot that a sibling has just been refused. */
async function waitBehindRefused({ execution, callLog, call, signal }: Attempt, slots: Slot[]): Promise<void> {
  if (signal.aborted) throw new Pause();
  const wait = slots.map(({ name }) => execution.queues.refusals.get(name)).find(Boolean);
  // One that has a place may hold the very slot that the sibling waits for. An unsettled effect needs a wait of its own.
  if (!wait || isUnsettled(call) || (await execution.hasPlace(call))) return;
  // Stored, so that on replay it is not given the record of a later sibling.
  if (callLog.isNew(call)) await execution.save(call, {});
  throw new Pause([wait]);
}

async function attemptNow(attempt: Attempt): Promise<void> {
  const { execution, callLog, call, operation } = attempt;
  if (!isOwed(call)) await execution.checkBudget();
  if (!(await passGuards(attempt))) return;
  if (call.status === 'pending' && isInDoubt(execution, call) && !(await isSameAsBefore(attempt))) {
    return askAfterRestore(execution, call, 'It cannot safely be sent again.');
  }

  Object.assign(call, {
    attempts: call.attempts + 1,
    notBefore: null,
    firstAttemptAt: call.firstAttemptAt ?? callLog.now(),
  });
  try {
    const answer = await (call.effect
      ? execution.budget.excluding(() => checkAndSend(attempt))
      : checkAndSend(attempt));
    Object.assign(call, { status: 'succeeded', result: answer.result, error: null, isResolved: false });
    addUsage(call, answer.usage);
  } catch (thrown) {
    if (thrown instanceof Pause) throw thrown;
    return recordFault(attempt, thrown instanceof CallError ? thrown : operation.classify(thrown));
  }
  // If they cannot be worked out, the effect has still happened. The undo tries again, and tells staff why it cannot.
  if (call.undo) call.undo = { ...call.undo, args: await operation.undoArguments?.().catch(() => undefined) };
  await execution.save(call, {}, { guards: operation.guards, healthy: true });
}

/** Whether the other side would recognise this effect, had it been sent before the restore. */
async function isSameAsBefore(attempt: Attempt): Promise<boolean> {
  const { execution, callLog, call } = attempt;
  const isEdited = digestOf(sentArguments(call)) !== digestOf(call.args);
  return mayResend(attempt, callLog.now()) && !isEdited && !(await mayHaveAnotherKey(execution, call));
}

export function errorOf({ kind, error }: Call): CallError {
  const { code = 'UNKNOWN', message = '', transient = false } = error ?? {};
  return new (kind === 'model' ? ModelError : ToolError)(code, message, { transient });
}

export async function askPerson(execution: Execution, call: Call): Promise<never> {
  await execution.save(call, { status: 'unknown', notBefore: null });
  throw new Pause([{ kind: 'effect', id: call.id }]);
}

/** An effect that may have been sent, unrecorded, between a backup and its restore. */
export function isInDoubt({ host }: Execution, call: Call): boolean {
  return host.restoredFrom !== null && call.effect !== null && !call.isResolved;
}

function restoredError(why: string): Call['error'] {
  const message = `The database was restored from a backup, and this call may have been carried out since that backup. ${why}`;
  return { code: RESTORED, message };
}

export function askAfterRestore(execution: Execution, call: Call, why: string): Promise<never> {
  call.error = restoredError(why);
  return askPerson(execution, call);
}

/** Ends a call that is refused before it is sent. */
export async function failUnsent(execution: Execution, call: Call, error: NonNullable<Call['error']>): Promise<void> {
  if (isInDoubt(execution, call)) await askAfterRestore(execution, call, `It is now refused with ${error.code}.`);
  await execution.save(call, { status: 'failed', notBefore: null, error });
}

/** An undo, or an effect that a person approved or that may have been sent. No budget or breaker may drop it. */
function isOwed(call: Call): boolean {
  return isUnsettled(call) || call.undoes !== null || (call.effect !== null && call.approval?.status === 'approved');
}

function backingOff(call: Call, until: number): Pause {
  return new Pause([{ kind: 'retry', id: call.id, until }]);
}

async function passGuards({ execution, call, operation: { guards, label, timeoutMs } }: Attempt): Promise<boolean> {
  if (!guards.locks?.length && !guards.semaphore && !guards.rateLimit && !guards.breaker) return true;
  const admission = await execution.record((journal) => journal.admit(call, guards, timeoutMs));
  if (admission.verdict === 'admitted') return true;
  if (admission.verdict === 'wait') {
    // Stored, so that the rate limit knows a caller that has waited its turn from a newcomer.
    if (admission.until !== undefined) await execution.save(call, { notBefore: admission.until, error: null });
    const wait: Wait = { kind: 'slot', id: call.id, until: admission.until };
    if (admission.slot) execution.queues.refusals.set(admission.slot, wait);
    throw new Pause([wait]);
  }
  if (isOwed(call)) throw backingOff(call, admission.until);
  const message = `${label} is not being called for now, because its circuit breaker is open.`;
  await failUnsent(execution, call, { code: 'BREAKER_OPEN', message, transient: true });
  return false;
}

async function checkAndSend(attempt: Attempt): ReturnType<Operation['send']> {
  const { execution, callLog, call, operation, signal } = attempt;
  const isFirstSend = call.status === 'pending';
  // Run again after a send, a check would see the call's own effect and refuse.
  if (isFirstSend && operation.check) await supervised(attempt, operation.check, signal);
  if (signal.aborted) throw new Pause();

  const started = {
    status: 'started',
    firstAttemptAt: isFirstSend ? callLog.now() : call.firstAttemptAt,
    sentArgs: call.effect || call.approval ? sentArguments(call) : null,
    byAllowance: call.byAllowance || attempt.allowed !== undefined,
  } as const;
  if (!(await storeStart(attempt, { ...call, ...started }, isFirstSend))) {
    throw execution.fail('CANCELLED', 'The run is ending, or the approval of this call has been withdrawn.');
  }
  Object.assign(call, started);
  return supervised(attempt, (deadline) => operation.send(deadline), call.effect ? undefined : signal);
}

async function storeStart(
  { execution, call, allowed }: Attempt,
  started: Call,
  isFirstSend: boolean,
): Promise<boolean> {
  if (!allowed) return execution.record((journal) => journal.start(started, isFirstSend));
  const verdict = await execution.record((journal) => journal.startWithin(allowed.claim, started));
  if (verdict !== 'not-allowed') return verdict === 'started';
  // Others have used the allowance up since the gate looked. Nothing was sent, so this was no attempt.
  Object.assign(call, { attempts: call.attempts - 1, firstAttemptAt: null });
  return allowed.askInstead();
}

/** A tool is an author's code, as are the listeners that its deadline calls. */
async function supervised<Value>(
  { execution, call, operation }: Attempt,
  work: (signal: AbortSignal) => Value | Promise<Value>,
  stop: AbortSignal | undefined,
): Promise<Value> {
  const inTime = (): Promise<Value> => withDeadline(operation, work, stop);
  if (call.kind !== 'tool') return inTime();
  const author = { ...execution.authorAt(call.scope, call.name), sendsOnce: call.effect === 'at-most-once' };
  try {
    return await execution.host.supervision.enter(author, inTime);
  } catch (error) {
    // Another attempt would block another worker, and an effect may have been sent before the loop began.
    throw isBlocked(error) ? new UnusableResult(error.code, error.message) : error;
  }
}

/** Gives up on time even when the work ignores its signal. */
async function withDeadline<Value>(
  { label, timeoutMs }: Operation,
  work: (signal: AbortSignal) => Value | Promise<Value>,
  stop: AbortSignal | undefined,
): Promise<Value> {
  if (stop?.aborted) throw new Pause();
  const controller = new AbortController();
  const aborted = new Promise<never>((_, reject) =>
    controller.signal.addEventListener('abort', () => reject(controller.signal.reason)),
  );
  const timedOut = (): Error =>
    new ToolError('TIMEOUT', `${label} did not answer within ${timeoutMs} ms.`, { transient: true });
  // The last part begins only once the thread is free, so that an answer which came while it was blocked is read first.
  const lastMs = Math.min(timeoutMs / 2, LAST_PART_MS);
  let timer = setTimeout(() => (timer = setTimeout(() => controller.abort(timedOut()), lastMs)), timeoutMs - lastMs);
  const onStop = (): void => controller.abort(new Pause());
  stop?.addEventListener('abort', onStop);
  try {
    return await Promise.race([aborted, work(controller.signal)]);
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener('abort', onStop);
  }
}

async function recordFault(attempt: Attempt, fault: CallError): Promise<void> {
  const { execution, callLog, call, operation } = attempt;
  call.error = { code: fault.code, message: fault.message, transient: fault.transient };
  if (fault instanceof ModelError) addUsage(call, fault.usage);

  const pauseMs = Math.max(backoffMs(operation.retry, call.attempts), fault.retryAfterMs || 0);
  const until = Math.ceil(callLog.now() + pauseMs);
  if (fault.transient && mayRetry(attempt, until, pauseMs)) call.notBefore = until;
  else if (isInDoubt(execution, call) && !(fault instanceof UnusableResult)) {
    // A check, or the other side, may be refusing because of the very send that the backup does not have.
    Object.assign(call, { status: 'unknown', error: restoredError(`It does not go through now: ${fault.message}`) });
  } else if (isUnsettled(call) && (fault.transient || fault instanceof UnusableResult)) call.status = 'unknown';
  else call.status = 'failed';

  await execution.save(call, {}, { guards: operation.guards, healthy: !fault.transient });
  if (call.status === 'unknown') throw new Pause([{ kind: 'effect', id: call.id }]);
  if (call.notBefore !== null) throw backingOff(call, call.notBefore);
}

function mayRetry(attempt: Attempt, at: number, pauseMs: number): boolean {
  const { execution, call, operation } = attempt;
  if (isUnsettled(call)) return call.attempts < (operation.retry.attempts ?? Infinity) && mayResend(attempt, at);
  // An approved effect whose check cannot be made yet waits for the outage to pass, as a sent one does.
  if (isOwed(call)) return isWithinWindow(attempt, at);
  const { attempts = DEFAULT_ATTEMPTS } = operation.retry;
  return call.attempts < attempts && execution.budget.backOff(pauseMs);
}

function mayResend(attempt: Attempt, at: number): boolean {
  const { execution, call, operation } = attempt;
  if (call.effect !== 'idempotent') return false;
  if (call.status !== 'pending') return isWithinWindow(attempt, at);
  // The other side may have had the key since the backup, and remembers it only so long.
  return !operation.hasBackupEffect && isWithinWindow(attempt, at, execution.host.restoredFrom);
}

function isWithinWindow({ call, operation }: Attempt, at: number, since = call.firstAttemptAt): boolean {
  return at <= (since ?? at) + (operation.retry.forMs ?? EFFECT_RETRY_MS);
}
