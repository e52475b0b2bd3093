/** The results of an evaluation. This is also the JSON report, from which the other formats are made. */
import { totalUsage, type Usage } from '../../sdk/models/usage.ts';
import type { Case } from '../cases/schema.ts';
import { METRICS, type Metric } from '../trial/checks.ts';
import type { Trial } from '../trial/run-trial.ts';
import { changeOf, type Baseline, type Change, type Scores } from './baseline.ts';

export interface CaseResult extends Pick<Case, 'id' | 'agent' | 'description' | 'tags' | 'file' | 'line'> {
  passed: boolean;
  scores: Scores;
  /** Null without a baseline. */
  change: Change | null;
  /** Whether it makes the command fail: it did not pass, and no baseline says that this is known. */
  blocks: boolean;
  trials: Trial[];
}

export interface Report {
  ok: boolean;
  createdAt: string;
  options: { live: boolean; failTools: boolean; repeat: number };
  /** Counted in trials. `rate` is null where no case checks the metric. */
  lines: Record<Metric, { passed: number; total: number; rate: number | null }>;
  /** pass^k for k = 1, 2, …: the chance that k trials of a case all pass, averaged over the cases. */
  passK: number[];
  usage: Usage;
  /** The cases of the baseline that did not run. */
  missing: string[];
  cases: CaseResult[];
}

export const hasPassed = ({ failures }: Trial): boolean => failures.length === 0;

export function resultOf(evalCase: Case, trials: Trial[], baseline: Baseline | undefined): CaseResult {
  const { id, agent, description, tags, file, line } = evalCase;
  const checked = METRICS.filter((name) => trials.some(({ lines }) => name in lines));
  const scores = Object.fromEntries(
    checked.map((name) => [name, trials.filter(({ lines }) => lines[name] !== false).length / trials.length]),
  );
  const passed = trials.every(hasPassed);
  const change = baseline ? changeOf(scores, baseline.get(id)) : null;
  const blocks = !passed && change !== 'same' && change !== 'improved';
  return { id, agent, description, tags, file, line, passed, scores, change, blocks, trials };
}

export function reportOf(cases: CaseResult[], options: Report['options'], baseline: Baseline | undefined): Report {
  function tally(line: Metric): Report['lines'][Metric] {
    const trials = cases.filter(({ scores }) => line in scores).flatMap((each) => each.trials);
    const passed = trials.filter(({ lines }) => lines[line] !== false).length;
    return { passed, total: trials.length, rate: trials.length > 0 ? passed / trials.length : null };
  }
  const passAll = (k: number): number =>
    cases.reduce((sum, { trials }) => sum + chanceOfAll(k, trials.filter(hasPassed).length, trials.length), 0);
  const ids = new Set(cases.map(({ id }) => id));
  return {
    ok: !cases.some(({ blocks }) => blocks),
    createdAt: new Date().toISOString(),
    options,
    lines: { tools: tally('tools'), task: tally('task'), safety: tally('safety') },
    passK: Array.from({ length: options.repeat }, (_, index) => passAll(index + 1) / cases.length),
    usage: totalUsage(cases.flatMap(({ trials }) => trials.map(({ usage }) => usage))),
    missing: [...(baseline?.keys() ?? [])].filter((id) => !ids.has(id)),
    cases,
  };
}

/** C(passes, k) / C(trials, k): that k trials, drawn without replacement, are all passes. */
function chanceOfAll(k: number, passes: number, trials: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, passes - drawn) / (trials - drawn);
  return chance;
}
