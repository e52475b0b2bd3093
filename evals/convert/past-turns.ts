/** What users, approvers, staff and the clock did to a thread's runs, as the turns of a case. */
import { isDeepStrictEqual } from 'node:util';
import type { Approval } from '../../client/types.ts';
import { filled, submission } from './draft.ts';
import type { History, PastRun } from './history.ts';

/** Where no timer fired, only a long pause can matter, as to a return window. */
const NOTABLE_PAUSE_MS = 3_600_000;

/** One with no `turn` is a timer that fired. */
type Event = { at: number; turn?: object };

const eventAt = (time: string | null, turn?: object): Event[] => (time ? [{ at: Date.parse(time), turn }] : []);

export function pastTurns({ submitted, started }: History): object[] {
  const runs = [...submitted, ...started];
  const cancelledByCode = runs.flatMap(({ calls }) => calls.filter(({ name }) => name === 'cancelRun'));
  const events = [
    ...submitted.flatMap((run, at) => arrival(run, submitted.slice(0, at))),
    ...runs.flatMap((run) => [...run.approvals.flatMap(decision), ...run.calls.flatMap(awakening)]),
    ...runs
      .filter(({ id, status }) => status === 'cancelled' && !cancelledByCode.some(({ args }) => args === id))
      .flatMap((run) => eventAt(run.finishedAt, { cancel: submitted.includes(run) || run.agent })),
  ].toSorted((one, other) => one.at - other.at);

  const shortestPauseMs = events.some(({ turn }) => !turn) ? 1 : NOTABLE_PAUSE_MS;
  const turns = events.flatMap(({ at, turn }, index) => {
    const pauseMs = at - (events[index - 1]?.at ?? at);
    const wait = pauseMs < 60_000 ? `${pauseMs}ms` : `${Math.ceil(pauseMs / 1000)}s`;
    return [pauseMs >= shortestPauseMs && { wait }, turn].flatMap((each) => (each ? [{ at, turn: each }] : []));
  });

  // A failure that the case does not expect would fail it.
  for (const { error, finishedAt } of submitted.filter(({ status }) => status === 'failed')) {
    const last = turns.findLast(({ at }) => at <= Date.parse(finishedAt ?? ''));
    if (last) last.turn = { ...last.turn, ifScripted: { error: error?.code } };
  }
  return turns.map(({ turn }) => turn);
}

/** No node runs while a thread is with staff, so one that ran after a handoff shows that they gave it back. */
function arrival({ createdAt, input, steps }: PastRun, earlier: PastRun[]): Event[] {
  const wasReleased = steps.length > 0 && Boolean(earlier.findLast((run) => run.steps.length > 0)?.handoffId);
  return [...(wasReleased ? eventAt(createdAt, { release: true }) : []), ...eventAt(createdAt, submission(input))];
}

function decision({ status, settledAt, tool, args, requestedArgs, decisions }: Approval): Event[] {
  if (status === 'expired') return eventAt(settledAt);
  if (status === 'rejected')
    return eventAt(settledAt, { reject: filled({ tool, comment: decisions.at(-1)?.comment ?? undefined }) });
  const approve = isDeepStrictEqual(args, requestedArgs) ? tool : { tool, args };
  return status === 'approved' ? eventAt(settledAt, { approve }) : [];
}

function awakening({ kind, status, result, finishedAt }: PastRun['calls'][number]): Event[] {
  if ((kind !== 'interrupt' && kind !== 'sleep') || status !== 'succeeded') return [];
  const { answer } = result as { answer?: unknown };
  return eventAt(finishedAt, answer === undefined ? undefined : { resume: answer });
}
