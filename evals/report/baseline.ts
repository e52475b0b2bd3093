import { z } from 'zod';
import { describeIssues, messageOf } from '../../graph/errors.ts';
import { readText } from '../../testing/recordings/read-text.ts';
import { METRICS, type Metric } from '../trial/checks.ts';

/** The share of a case's trials in which each metric held. */
export type Scores = Partial<Record<Metric, number>>;
export type Baseline = ReadonlyMap<string, Scores>;
export type Change = 'new' | 'same' | 'improved' | 'regressed';

/** A JSON report has these fields too, so it serves as a baseline. */
const baselineSchema = z.object({
  cases: z.array(z.object({ id: z.string(), scores: z.partialRecord(z.enum(METRICS), z.number().min(0).max(1)) })),
});

export async function readBaseline(file: string): Promise<Baseline> {
  try {
    const { data, error } = baselineSchema.safeParse(JSON.parse(await readText(file)));
    if (error) throw new Error(describeIssues(error));
    return new Map(data.cases.map(({ id, scores }) => [id, scores]));
  } catch (error) {
    throw new Error(`Cannot read the baseline ${file}. Make one with --save-baseline. ${messageOf(error)}`, {
      cause: error,
    });
  }
}

/** Sorted, and a case to a line, so that a change of it is easy to review. */
export function baselineText(cases: { id: string; scores: Scores }[]): string {
  const lines = cases.map(({ id, scores }) => `    ${JSON.stringify({ id, scores })}`).toSorted();
  return `{\n  "cases": [\n${lines.join(',\n')}\n  ]\n}\n`;
}

/** Metric by metric, so that a gain in one cannot hide a loss in another. A metric with no score has not failed. */
export function changeOf(scores: Scores, before: Scores | undefined): Change {
  if (!before) return 'new';
  const gains = METRICS.map((metric) => (scores[metric] ?? 1) - (before[metric] ?? 1));
  return gains.some((gain) => gain < 0) ? 'regressed' : gains.some((gain) => gain > 0) ? 'improved' : 'same';
}
