import { isDeepStrictEqual } from 'node:util';
import { parseJsonKeepingDigits } from '../../graph/json-numbers.ts';
import { isJson } from '../../graph/json-text.ts';
import { textOf } from '../../graph/messages.ts';
import { validHistory, type SentCall, type SentMessage } from '../../sdk/models/history.ts';
import { END_OF_RECORDING, exchangesOf, type Exchange, type Recording } from './recording.ts';

interface AskedCall {
  call: SentCall['function'];
  result: string;
  runs: number;
}

const QUOTED_CHARACTERS = 80;

/** Plays the model and the tools of one recording, and notes every way in which the agent strays from it. */
export class Playback {
  readonly exchanges: Exchange[];
  readonly #messages: SentMessage[];
  readonly #faults: string[] = [];
  /** By the position of the answer that asked for them. */
  readonly #asked = new Map<number, AskedCall[]>();
  #position = 0;

  constructor({ messages }: Recording) {
    this.#messages = validHistory(messages);
    this.exchanges = exchangesOf(this.#messages);
  }

  get callsRun(): number {
    return [...this.#asked.values()].flat().reduce((sum, { runs }) => sum + runs, 0);
  }

  get faults(): string[] {
    const skipped = [...this.#asked.values()].flat().filter(({ runs }) => runs === 0);
    return [...this.#faults, ...skipped.map(({ call }) => `${call.name} ${call.arguments} never ran.`)];
  }

  /** The model's recorded answer to exactly this history. */
  answer(history: SentMessage[]): SentMessage {
    for (const [position, message] of history.entries()) {
      const [sent, recorded] = [essence(message), essence(this.#messages[position])];
      if (sent !== recorded) throw this.fault(`Message ${position + 1} differs. ${difference(sent, recorded)}`);
    }
    const answer = this.#messages[history.length] ?? END_OF_RECORDING;
    if (answer.role !== 'assistant') throw this.fault(`The model was asked without message ${history.length + 1}.`);
    this.#position = history.length;
    const calls = answer.tool_calls?.map(({ function: call }, index) => {
      return { call, result: textOf(this.#messages[history.length + 1 + index]), runs: 0 };
    });
    if (calls && !this.#asked.has(this.#position)) this.#asked.set(this.#position, calls);
    return answer;
  }

  /** The recorded result of a call that the model's last answer asked for. */
  call(name: string, args: unknown): string {
    const same = (this.#asked.get(this.#position) ?? []).filter(
      ({ call }) => call.name === name && isDeepStrictEqual(parsed(call.arguments), parsed(JSON.stringify(args))),
    );
    const due = same.find(({ runs }) => runs === 0);
    if (!due) {
      throw this.fault(
        `${name} ${JSON.stringify(args)} ${same.length > 0 ? 'ran twice' : 'is not in the recording here'}.`,
      );
    }
    due.runs++;
    return due.result;
  }

  fault(message: string): Error {
    this.#faults.push(message);
    return new Error(message);
  }
}

function parsed(args: string): unknown {
  return isJson(args) ? parseJsonKeepingDigits(args) : args.trim() || {};
}

/** All of a message that a model reads. */
function essence(message: SentMessage | undefined): string {
  if (!message) return 'nothing';
  const { role, content, tool_call_id, tool_calls } = message;
  const calls = tool_calls?.map(({ id, function: call }) => [
    id,
    call.name,
    call.arguments.trim() ? call.arguments : '{}',
  ]);
  const isText = !Array.isArray(content) || content.every((part) => part.type === 'text');
  return JSON.stringify({ role, tool_call_id, calls, content: isText ? textOf(message) : content });
}

export function difference(actual: string, recorded: string): string {
  let at = 0;
  while (at < actual.length && actual[at] === recorded[at]) at++;
  const from = Math.max(0, at - QUOTED_CHARACTERS / 2);
  const quote = (text: string): string => `${from > 0 ? '…' : ''}${text.slice(from, from + 2 * QUOTED_CHARACTERS)}`;
  return `Recorded: ${quote(recorded)} Now: ${quote(actual)}`;
}
