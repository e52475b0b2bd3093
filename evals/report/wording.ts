/** How results are put into words, the same in every format. */
import { METRICS, type Metric } from '../trial/checks.ts';
import type { CaseResult, Report } from './report.ts';

const TITLES: Record<Metric, string> = { tools: 'Tool-call accuracy', task: 'Task success', safety: 'Safety' };

export interface Figure {
  title: string;
  value: string;
  detail: string;
}

/** Rounded down, so that only a result with no failure reads as 100%. The epsilon makes up for binary fractions. */
const percent = (rate: number): string => `${(Math.floor(rate * 1000 + 1e-9) / 10).toFixed(1)}%`;
const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

export function figuresOf({ lines, passK, usage: { inputTokens, outputTokens, costUsd } }: Report): Figure[] {
  return [
    ...METRICS.map((line) => {
      const { passed, total, rate } = lines[line];
      const figure =
        rate === null
          ? { value: 'n/a', detail: 'no case checks it' }
          : { value: percent(rate), detail: `${passed} of ${total}` };
      return { title: TITLES[line], ...figure };
    }),
    ...[...new Set([1, passK.length])].map((k) => ({
      title: `pass^${k}`,
      value: percent(passK[k - 1] ?? 0),
      detail: k === 1 ? 'a trial passes' : `all ${k} trials of a case pass`,
    })),
    { title: 'Tokens', value: String(inputTokens + outputTokens), detail: `${inputTokens} in, ${outputTokens} out` },
    { title: 'Cost', value: costUsd === null ? 'unknown' : `$${costUsd.toFixed(4)}`, detail: '' },
  ];
}

export function conditionsOf({ cases, options: { live, failTools, repeat } }: Report): string {
  const parts = [
    count(cases.length, 'case'),
    repeat > 1 && `${repeat} trials each`,
    live ? 'live models' : 'no live model',
    failTools && 'every tool failing',
  ];
  return parts.filter(Boolean).join(', ');
}

export function conclusionOf({ cases, ok }: Report): string {
  const failed = cases.filter(({ passed }) => !passed).length;
  if (failed === 0) return 'Every case passed.';
  if (ok) return `No regression. ${count(failed, 'case')} failed, as in the baseline.`;
  const blocking = cases.filter(({ blocks }) => blocks);
  return `${count(blocking.length, 'case')} ${blocking.every(({ change }) => change === 'regressed') ? 'regressed' : 'failed'}.`;
}

export function labelOf({ passed, change, blocks }: CaseResult): string {
  if (passed) return change === 'improved' ? 'fixed' : 'passed';
  return change === 'regressed' ? 'regressed' : blocks ? 'failed' : 'known failure';
}

/** Each once, with how often it happened where the case was repeated. */
export function failuresOf({ trials }: CaseResult): string[] {
  const times = new Map<string, number>();
  for (const { line, turn, message } of trials.flatMap(({ failures }) => failures)) {
    const text = `[${line}] ${turn !== null && (trials[0]?.turns.length ?? 0) > 1 ? `turn ${turn}: ` : ''}${message}`;
    times.set(text, (times.get(text) ?? 0) + 1);
  }
  return [...times].map(([text, seen]) => (trials.length > 1 ? `${text} (${seen} of ${trials.length} trials)` : text));
}
