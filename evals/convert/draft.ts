/** The parts that cases made from runs and from logs share. They are in the form that a person would write. */
import { isDeepStrictEqual } from 'node:util';
import { parseExactJson } from '../../graph/json-numbers.ts';
import { isPlainObject } from '../../graph/json.ts';
import { textOf, type NewMessage } from '../../graph/messages.ts';

export type Draft = { id: string } & Record<string, unknown>;

export interface Answered {
  tool: string;
  args: unknown;
  answer: { result: unknown } | { error: object };
}

export const exactly = (value: unknown): object => ({ $equals: value });

/** Leaves out what the format would refuse as empty. */
export function filled<Fields extends object>(fields: Fields): Partial<Fields> | undefined {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? (Object.fromEntries(entries) as Partial<Fields>) : undefined;
}

export const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

/** A refused call may name a tool that no case can. If one was left out, so that `calls` is not whole, it is only a `$contains`. */
export function callsPattern(calls: object[], isWhole: boolean): object | undefined {
  return isWhole ? calls : unlessEmpty(calls) && { $contains: calls };
}

/** A lone text from the user is a `message`. */
export function submission(input: Record<string, unknown>, field = 'messages'): object {
  const [first, ...others] = Array.isArray(input[field]) ? (input[field] as NewMessage[]) : [];
  const isText = first?.role === 'user' && typeof first.content === 'string' && !first.name;
  return isText && others.length === 0 && Object.keys(input).length === 1 ? { message: first.content } : { input };
}

/** A script sends text as it stands, so arguments that were broken, or held too long a number, stay so. */
function scriptedArguments(text: string): unknown {
  try {
    const args = parseExactJson(text);
    return isPlainObject(args) ? args : text;
  } catch {
    return text;
  }
}

export function modelAnswer(message: NewMessage): unknown {
  const calls = message.tool_calls?.map(({ function: { name, arguments: text } }) => ({
    tool: name,
    args: scriptedArguments(text),
  }));
  return calls?.length ? filled({ text: textOf(message) || undefined, calls }) : textOf(message);
}

/** The last answer to each question stays, since a live model may ask it more often than the recorded one did. */
export function toolAnswers(calls: Answered[], patternOf: (args: unknown) => unknown = exactly): object | undefined {
  const byTool = new Map<string, object[]>();
  for (const [at, { tool, args, answer }] of calls.entries()) {
    const pattern = patternOf(args);
    const isAskedAgain = calls
      .slice(at + 1)
      .some((later) => later.tool === tool && isDeepStrictEqual(patternOf(later.args), pattern));
    byTool.set(tool, [...(byTool.get(tool) ?? []), { args: pattern, ...answer, ...(isAskedAgain && { once: true }) }]);
  }
  return filled(Object.fromEntries(byTool));
}
