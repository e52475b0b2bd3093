import pLimit from 'p-limit';
import { didYouMean } from '../graph/suggest.ts';
import type { Case } from './cases/schema.ts';
import type { Baseline } from './report/baseline.ts';
import { reportOf, resultOf, type CaseResult, type Report } from './report/report.ts';
import { judgeAmong } from './trial/model-judge.ts';
import { runTrial, type Conditions } from './trial/run-trial.ts';

export interface Evaluation extends Conditions {
  repeat: number;
  concurrency: number;
  baseline?: Baseline | undefined;
  onResult?: (result: CaseResult) => void;
}

export async function evaluateCases(cases: Case[], evaluation: Evaluation): Promise<Report> {
  const { repeat, concurrency, baseline, onResult, live, failTools } = evaluation;
  const judged = cases.find(needsJudge);
  if (judged && !judgeAmong(evaluation.judges ?? new Map())) {
    throw new Error(
      `Case "${judged.id}" needs a model as judge. Set "models.judge" in the config, or OPENAI_MODEL with OPENAI_API_KEY or OPENAI_BASE_URL.`,
    );
  }
  const limit = pLimit(concurrency);
  const results = await Promise.all(
    cases.map(async (evalCase) => {
      const trials = await limit.map(Array.from({ length: repeat }), () => runTrial(evalCase, evaluation));
      const result = resultOf(evalCase, trials, baseline);
      onResult?.(result);
      return result;
    }),
  );
  return reportOf(results, { live: live !== undefined, failTools, repeat }, baseline);
}

export function needsJudge(evalCase: Case): boolean {
  return [evalCase, ...evalCase.turns].some(
    ({ expect, ifScripted, never }) => expect?.judge ?? ifScripted?.judge ?? never?.judge,
  );
}

/** Each name must select something, or a renamed case would drop out unseen. */
export function selectCases(cases: Case[], names: string[]): Case[] {
  const namesOf = ({ id, agent, tags = [] }: Case): string[] => [id, agent, ...tags];
  const known = new Set(cases.flatMap(namesOf));
  const stray = names.find((name) => !known.has(name));
  if (stray !== undefined) throw new Error(`No case has the id, tag or agent "${stray}".${didYouMean(stray, known)}`);
  return cases.filter((each) => namesOf(each).some((name) => names.includes(name)));
}
