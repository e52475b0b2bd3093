import pTimeout from 'p-timeout';
import { z } from 'zod';
import { messageOf } from '../../graph/errors.ts';
import type { Scored, Scorer } from '../../sdk/scorer.ts';
import type { ScorerCheck } from '../cases/schema.ts';
import { show, type CheckResult } from './checks.ts';

/** Enough for a scorer that asks a model of its own. It is for one that never returns. */
const TIMEOUT_MS = 300_000;

const number = z.union([z.boolean().transform(Number), z.number()]);
const scoreSchema = z.union([
  number.transform((score) => ({ score, reason: undefined })),
  z.object({ score: number, reason: z.string().optional() }),
]);

/** A scorer that throws, or gives no score, fails its check. */
export async function runScorer(
  { name, args = null, atLeast = 1 }: ScorerCheck,
  scorer: Scorer | undefined,
  shown: Omit<Scored, 'args'>,
): Promise<CheckResult> {
  const failed = (why: string): CheckResult => ({ line: 'task', failure: `scorer ${name}: ${why}` });
  try {
    // A copy, so that it cannot change what a later check or trial sees.
    const scoring = Promise.resolve(scorer?.(structuredClone({ ...shown, args })));
    const given = await pTimeout(scoring, { milliseconds: TIMEOUT_MS });
    const { data } = scoreSchema.safeParse(given);
    if (!data) return failed(`expected true, false, a number or { score, reason }, but got ${show(given)}`);
    const { score, reason } = data;
    if (score >= atLeast) return { line: 'task' };
    return failed(`expected at least ${atLeast}, but got ${score}${reason ? `: ${reason}` : ''}`);
  } catch (error) {
    return failed(`it threw: ${messageOf(error)}`);
  }
}
