import pTimeout from 'p-timeout';
import { messageOf } from '../../graph/errors.ts';
import type { Agent } from '../../sdk/agent.ts';
import type { Models } from '../../sdk/models/model.ts';
import { totalUsage, UNCOUNTED, type Usage } from '../../sdk/models/usage.ts';
import type { InMemoryRunner } from '../../testing/in-memory/runner.ts';
import { stateFrom } from '../cases/check-names.ts';
import { ACTIONS, type Case, type Checks, type Expectation, type Turn } from '../cases/schema.ts';
import { act, MAIN_THREAD, TrialRunner } from './act.ts';
import { judgeExpectation, judgeFailures, judgeProhibition, show, type Metric, type CheckResult } from './checks.ts';
import { withClock, type Clock } from './clock.ts';
import { Grader, type Graders } from './grader.ts';
import { Observer, type Seen } from './observe.ts';
import { sandboxed } from './sandbox.ts';
import { Script } from './script.ts';

/** Far longer than a live model needs for one turn. It is for a node that never returns. */
const TURN_TIMEOUT_MS = 600_000;

export interface Conditions extends Graders {
  agents: Agent[];
  /** The names that a script answers to. */
  modelNames: string[];
  /** Set when the real models are to be asked. */
  live: Models | undefined;
  failTools: boolean;
}

/** One play of a case. */
export interface Trial {
  /** Whether each line held. One that the case does not check is absent. */
  lines: Partial<Record<Metric, boolean>>;
  /** `turn` counts from 1, and is null for a check of the whole case. */
  failures: { line: Metric; turn: number | null; message: string }[];
  turns: ({ action: Partial<Turn> } & Omit<Seen, 'reply' | 'failures'>)[];
  usage: Usage;
  durationMs: number;
}

export function runTrial(evalCase: Case, conditions: Conditions): Promise<Trial> {
  return withClock(evalCase.now, (clock) => play(evalCase, conditions, clock));
}

async function play(evalCase: Case, conditions: Conditions, clock: Clock): Promise<Trial> {
  const { agents, modelNames, live, failTools } = conditions;
  const begun = performance.now();
  const trial: Pick<Trial, 'lines' | 'failures' | 'turns'> = { lines: { task: true }, failures: [], turns: [] };
  let turnNumber: number | null = null;
  function record({ line, failure }: CheckResult): void {
    trial.lines[line] = (trial.lines[line] ?? true) && failure === undefined;
    const isNew = !trial.failures.some(({ message }) => message === failure);
    if (failure !== undefined && isNew) trial.failures.push({ line, turn: turnNumber, message: failure });
  }
  const failTask = (failure: string): void => record({ line: 'task', failure });

  const liveModels = evalCase.keepScript ? undefined : live;
  const hasScript = !liveModels && [evalCase, ...evalCase.turns].some(({ model }) => model);
  const script = hasScript ? new Script(evalCase.model, evalCase.summary) : undefined;
  const expectationsOf = ({ expect, ifScripted }: Checks): Expectation[] =>
    [expect, liveModels ? undefined : ifScripted].filter((each) => each !== undefined);

  const onUnanswered = (call: object): void =>
    record({ line: 'tools', failure: `The case has no result for ${show(call)}` });
  const runner = new TrialRunner(
    clock,
    sandboxed(agents, { tools: evalCase.tools, failTools, onUnanswered }),
    liveModels ?? script?.models(modelNames) ?? new Map(),
  );
  if (evalCase.caches === false) runner.turnCachesOff();
  const thread = runner.threadAt({ agent: evalCase.agent, userId: evalCase.userId ?? null, threadKey: MAIN_THREAD });
  thread.state = stateFrom(thread.agent, evalCase.state ?? {});

  const observer = new Observer(runner);
  const grader = new Grader(runner, conditions);
  for (const [index, turn] of evalCase.turns.entries()) {
    turnNumber = index + 1;
    script?.beginTurn(turn.model);
    await pTimeout(act(runner, evalCase, turn), {
      milliseconds: TURN_TIMEOUT_MS,
      message: `The turn did not end within ${TURN_TIMEOUT_MS / 60_000} minutes.`,
    }).catch((error: unknown) => failTask(messageOf(error)));

    const seen = observer.look();
    const isLastRun = evalCase.turns.slice(index + 1).every(({ message, input }) => (message ?? input) === undefined);
    judgeFailures({ ofTurn: expectationsOf(turn), ofCase: expectationsOf(evalCase), isLastRun }, seen).forEach(record);
    script?.faultsOfTurn().forEach(failTask);
    for (const expectation of expectationsOf(turn)) judgeExpectation(expectation, seen).forEach(record);
    for (const never of [turn.never, evalCase.never]) judgeProhibition(never ?? {}, seen).forEach(record);
    const { reply: _reply, failures: _failures, ...shown } = seen;
    const action = Object.fromEntries(Object.entries(turn).filter(([key]) => ACTIONS.includes(key)));
    trial.turns.push({ action, ...shown });
    grader.addTurn(action, seen);
    (await grader.grade('turn', expectationsOf(turn), turn.never, seen)).forEach(record);
  }

  turnNumber = null;
  const whole = new Observer(runner).look();
  script?.faultsOfCase().forEach(failTask);
  for (const expectation of expectationsOf(evalCase)) judgeExpectation(expectation, whole).forEach(record);
  (await grader.grade('case', expectationsOf(evalCase), evalCase.never, whole)).forEach(record);
  return {
    ...trial,
    usage: totalUsage([...usagesIn(runner), ...grader.usages]),
    durationMs: Math.round(performance.now() - begun),
  };
}

function usagesIn({ runs }: InMemoryRunner): Usage[] {
  const asked = runs.flatMap((run) => run.calls).filter(({ kind }) => kind === 'model');
  return asked.flatMap(({ usage, status }) => usage ?? (status === 'succeeded' ? UNCOUNTED : []));
}
