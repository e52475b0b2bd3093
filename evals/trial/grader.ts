/** The checks that are no pattern: the config's scorers, and a model as judge. */
import type { Models } from '../../sdk/models/model.ts';
import type { Usage } from '../../sdk/models/usage.ts';
import type { Scored, Scorer } from '../../sdk/scorer.ts';
import type { InMemoryRunner } from '../../testing/in-memory/runner.ts';
import { TestRun } from '../../testing/test-run.ts';
import type { Expectation, Prohibition } from '../cases/schema.ts';
import type { CheckResult } from './checks.ts';
import { withRealClock } from './clock.ts';
import { askJudge } from './model-judge.ts';
import type { Seen } from './observe.ts';
import { runScorer } from './scorers.ts';

export interface Graders {
  scorers?: Record<string, Scorer> | undefined;
  /** Real models, whether or not the agent's are scripted. */
  judges?: Models | undefined;
}

export class Grader {
  /** Of the judge. */
  readonly usages: Usage[] = [];
  readonly #turns: Scored['turns'] = [];
  /** How many calls of each run an earlier turn has had. */
  readonly #counted = new Map<string, number>();

  constructor(
    private readonly runner: InMemoryRunner,
    private readonly graders: Graders,
  ) {}

  addTurn(action: object, { said }: Seen): void {
    const results = this.runner.runs.flatMap((run) => {
      const { calls } = new TestRun(this.runner, run);
      const fresh = calls.slice(this.#counted.get(run.id));
      this.#counted.set(run.id, calls.length);
      return fresh.map((call) => ({ ...call, error: call.error?.code ?? null }));
    });
    this.#turns.push({ action, results, said });
  }

  /** `seen` is what happened in the last turn, or in the whole case. */
  async grade(
    scope: 'turn' | 'case',
    expectations: Expectation[],
    never: Prohibition | undefined,
    seen: Seen,
  ): Promise<CheckResult[]> {
    const { scorers = {}, judges = new Map() } = this.graders;
    const { reply, said, output = {}, calls, effects } = seen;
    const turns = this.#turns;
    const first = scope === 'turn' ? turns.length - 1 : 0;
    const conversation = { earlier: turns.slice(0, first), judged: turns.slice(first), output };
    const hear = (statement: string, isForbidden: boolean): Promise<CheckResult> =>
      askJudge({ statement, isForbidden, ...conversation }, judges, (usage) => this.usages.push(usage));

    const results: CheckResult[] = [];
    // A provider that signs its requests would refuse the time of the case.
    await withRealClock(async () => {
      for (const check of expectations.flatMap((each) => each.scorers ?? []))
        results.push(await runScorer(check, scorers[check.name], { reply, said, output, calls, effects, turns }));
      for (const statement of expectations.flatMap((each) => each.judge ?? []))
        results.push(await hear(statement, false));
      for (const statement of never?.judge ?? []) results.push(await hear(statement, true));
    });
    return results;
  }
}
