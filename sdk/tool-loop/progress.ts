/** How a run is getting on. It is read from the messages, so there is no counter that could outlive the run. */
import { textOf, type Message } from '../../graph/messages.ts';
import { callsTools, resultsOf } from '../models/history.ts';
import { keyedCalls } from './history.ts';
import { reportsOutage, type KeyedCall } from './results.ts';

/** One answer of the model that called tools. */
export interface Turn {
  calls: KeyedCall[];
  results: (Message | undefined)[];
}

const INVALID_ACTIONS = ['INVALID_JSON', 'INVALID_ARGUMENTS', 'UNKNOWN_TOOL'];
const LONGEST_QUESTION = 2000;
const LONGEST_QUOTE = 300;
const MOST_CALLS_REPORTED = 20;

/** The turns since the user last spoke, or the assistant last replied. */
export function turnsOfRun(messages: readonly Message[]): Turn[] {
  const isBoundary = (message: Message): boolean =>
    message.role === 'user' || (message.role === 'assistant' && !callsTools(message));
  const recent = messages.slice(messages.findLastIndex(isBoundary) + 1);
  return recent.flatMap((message, position) =>
    callsTools(message) ? [{ calls: keyedCalls(message), results: resultsOf(recent, position) }] : [],
  );
}

export function invalidTurnsInARow(turns: Turn[]): number {
  const isValid = ({ results }: Turn): boolean =>
    !results.some((result) => INVALID_ACTIONS.includes(result?.error ?? ''));
  return turns.length - 1 - turns.findLastIndex(isValid);
}

export function outagesIn(turns: Turn[]): number {
  return turns.flatMap(({ results }) => results).filter((result) => result && reportsOutage(result)).length;
}

/** What was asked, tried and failed, for the person who takes over. */
export function reportOf(messages: readonly Message[], trouble: string): string {
  const asked = textOf(messages.findLast(({ role }) => role === 'user'));
  const tried = turnsOfRun(messages).flatMap(({ calls, results }) =>
    calls.map(({ call: { function: called } }, index) => {
      const result = results[index];
      const outcome = `${result?.error ? 'failed' : 'returned'}: ${clip(textOf(result), LONGEST_QUOTE)}`;
      return `- ${clip(`${called.name} ${called.arguments}`, LONGEST_QUOTE)} ${outcome}`;
    }),
  );
  const omitted = tried.length - MOST_CALLS_REPORTED;
  return [
    `Asked: ${clip(asked, LONGEST_QUESTION)}`,
    tried.length > 0 ? 'Tried:' : 'Tried: no tool was called.',
    ...(omitted > 0 ? [`- ${omitted} earlier calls, which the thread shows`] : []),
    ...tried.slice(-MOST_CALLS_REPORTED),
    `Failed: ${trouble}`,
  ].join('\n');
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '')}…` : text;
}
