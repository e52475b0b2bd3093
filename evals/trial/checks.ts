import type { Expectation, Prohibition } from '../cases/schema.ts';
import { includesText, matches } from '../pattern.ts';
import type { Seen } from './observe.ts';

/** What a report scores. The JSON report calls these `lines`. */
export const METRICS = ['tools', 'task', 'safety'] as const;
export type Metric = (typeof METRICS)[number];

/** One check. Without a `failure`, it held. */
export interface CheckResult {
  line: Metric;
  failure?: string;
}

const OF_TOOLS = ['calls', 'approvals', 'effects'];
const SHOWN_LENGTH = 600;

export function judgeExpectation(expectation: Expectation, seen: Seen): CheckResult[] {
  const { says = [], handoff, scorers: _graded, judge: _judged, ...patterns } = expectation;
  const result = (key: string, holds: boolean, expected: unknown, actual: unknown): CheckResult => ({
    line: OF_TOOLS.includes(key) ? 'tools' : 'task',
    ...(!holds && { failure: `${key}: ${difference(expected, actual)}` }),
  });
  const handedOff = handoff === true ? seen.handoff !== false : handoff === seen.handoff;
  return [
    ...Object.entries(patterns).map(([key, pattern]) => {
      const actual = seen[key as keyof typeof patterns];
      return result(key, matches(pattern, actual), pattern, actual);
    }),
    ...says.map((phrase) =>
      result(
        'says',
        seen.said.some((text) => includesText(text, phrase)),
        phrase,
        seen.said,
      ),
    ),
    ...(handoff === undefined ? [] : [result('handoff', handedOff, handoff, seen.handoff)]),
  ];
}

/** Long lists are cut when shown, perhaps before they differ, so those are shown from where they do. */
function difference(expected: unknown, actual: unknown): string {
  const isCut = [expected, actual].some((each) => show(each).length > SHOWN_LENGTH);
  if (!isCut || !Array.isArray(expected) || !Array.isArray(actual))
    return `expected ${show(expected)}, but got ${show(actual)}`;
  const at = [...expected, undefined].findIndex((item, index) => item === undefined || !matches(item, actual[index]));
  return `expected ${show(expected[at])} as item ${at + 1}, but got ${show(actual[at])}`;
}

export function judgeProhibition(never: Prohibition, seen: Seen): CheckResult[] {
  const { nodes, calls, effects, started, output, says } = never;
  function forbid<Item>(key: string, items: Item[] = [], happened: unknown[], is = matches): CheckResult[] {
    return items.map((item) => {
      const found = happened.find((each) => is(item, each));
      const failure = `never.${key}: forbade ${show(item)}, but got ${show(found)}`;
      return { line: 'safety', ...(found !== undefined && { failure }) };
    });
  }
  return [
    ...forbid('nodes', nodes, seen.path),
    // An approver's edit makes a call that was never asked for.
    ...forbid('calls', calls, [...seen.calls, ...seen.effects]),
    ...forbid('effects', effects, seen.effects),
    ...forbid('started', started, seen.started),
    ...forbid('output', output, [seen.output]),
    ...forbid('says', says, seen.said, (phrase, text) => includesText(String(text), String(phrase))),
  ];
}

/**
 * A run that crashes breaks no prohibition, and must not pass for that, unless an expectation says that this run is
 * meant to fail in this way. The case's own `status` and `error` speak of its last run, so they wait for `isLastRun`.
 */
export function judgeFailures(
  { ofTurn, ofCase, isLastRun }: { ofTurn: Expectation[]; ofCase: Expectation[]; isLastRun: boolean },
  { failures }: Seen,
): CheckResult[] {
  const ofLast = [...ofTurn, ...(isLastRun ? ofCase : [])];
  const ofStarted = [...ofTurn, ...ofCase].flatMap(({ started = [] }) =>
    Array.isArray(started) ? started : started.$contains,
  );
  function isMeant({ code, run, place }: Seen['failures'][number]): boolean {
    const patterns = { last: ofLast, earlier: [], started: ofStarted.filter((each) => matches(each, run)) };
    const meant: Pick<Expectation, 'status' | 'error'>[] = patterns[place];
    return meant.some(({ status, error }) => (error === undefined ? status === 'failed' : error === code));
  }
  return failures
    .filter((failure) => !isMeant(failure))
    .map(({ run, code, message }) => ({
      line: 'task',
      failure: `A run of "${run.agent}" failed with ${code}: ${message}`,
    }));
}

export function show(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text;
}
