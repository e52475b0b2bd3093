import type { Expectation, Prohibition } from '../cases/schema.ts';
import { includesText, matches } from '../pattern.ts';
import type { Seen } from './observe.ts';

/** The three lines of a report. */
export const LINES = ['tools', 'task', 'safety'] as const;
export type Line = (typeof LINES)[number];

/** One check. Without a `failure`, it held. */
export interface Verdict {
  line: Line;
  failure?: string;
}

const OF_TOOLS = ['calls', 'approvals', 'effects'];
const SHOWN_LENGTH = 600;

export function judgeExpectation(expectation: Expectation, seen: Seen): Verdict[] {
  const { says = [], handoff, ...patterns } = expectation;
  const verdict = (key: string, holds: boolean, expected: unknown, actual: unknown): Verdict => ({
    line: OF_TOOLS.includes(key) ? 'tools' : 'task',
    ...(!holds && { failure: `${key}: expected ${show(expected)}, but got ${show(actual)}` }),
  });
  const handedOff = handoff === true ? seen.handoff !== false : handoff === seen.handoff;
  return [
    ...Object.entries(patterns).map(([key, pattern]) => {
      const actual = seen[key as keyof typeof patterns];
      return verdict(key, matches(pattern, actual), pattern, actual);
    }),
    ...says.map((phrase) =>
      verdict(
        'says',
        seen.said.some((text) => includesText(text, phrase)),
        phrase,
        seen.said,
      ),
    ),
    ...(handoff === undefined ? [] : [verdict('handoff', handedOff, handoff, seen.handoff)]),
  ];
}

export function judgeProhibition(never: Prohibition, seen: Seen): Verdict[] {
  const { nodes, calls, effects, started, output, says } = never;
  function forbid<Item>(key: string, items: Item[] = [], happened: unknown[], is = matches): Verdict[] {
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

/** A run that crashes breaks no prohibition, and must not pass for that. `expectations` may say that it is meant to. */
export function judgeFailures(expectations: Expectation[], { failures, error, started }: Seen): Verdict[] {
  const meansToFail = (run: Pick<Expectation, 'status' | 'error'>): boolean =>
    run.status === 'failed' || Boolean(run.error);
  const startedPatterns = expectations.flatMap(({ started: runs = [] }) =>
    Array.isArray(runs) ? runs : runs.$contains,
  );
  const isMeant = ({ agent, code }: Seen['failures'][number]): boolean =>
    (code === error && expectations.some(meansToFail)) ||
    (started.some((run) => run.agent === agent && run.error === code) &&
      startedPatterns.some((run) => run.agent === agent && meansToFail(run)));
  return failures
    .filter((failure) => !isMeant(failure))
    .map(({ agent, code, message }) => ({
      line: 'task',
      failure: `A run of "${agent}" failed with ${code}: ${message}`,
    }));
}

export function show(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text;
}
