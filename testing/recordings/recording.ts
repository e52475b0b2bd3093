import { extname } from 'node:path';
import { z } from 'zod';
import { describeIssues, HoldpointError, messageOf } from '../../graph/errors.ts';
import { parseJsonKeepingDigits } from '../../graph/json-numbers.ts';
import { isPlainObject } from '../../graph/json.ts';
import { messageSchema } from '../../graph/messages.ts';
import { callsTools, type SentMessage } from '../../sdk/models/history.ts';
import { linesOf, readText } from './read-text.ts';

/** Exports often write null for a field that a message lacks. */
const recordedMessage = z
  .record(z.string(), z.unknown())
  .transform((message): unknown => Object.fromEntries(Object.entries(message).filter(([, value]) => value !== null)))
  .pipe(messageSchema);
const recordingSchema = z.preprocess(
  (value) => (Array.isArray(value) ? { messages: value } : value),
  z.object({ id: z.coerce.string().nullish(), messages: z.array(recordedMessage) }),
);

/** What the model says where a recording stops before its reply. */
export const END_OF_RECORDING: SentMessage = { role: 'assistant', content: '(The recording ends here.)' };

/** A conversation as it once went, in OpenAI's chat shape. */
export interface Recording {
  id: string;
  messages: SentMessage[];
}

/** One run's worth of a recording. */
export interface Exchange {
  input: SentMessage[];
  /** The model's calls and their results, before the reply. */
  work: SentMessage[];
  /** Unset when the recording ends before the reply. */
  reply: SentMessage | undefined;
}

/** Reads JSON Lines, or a `.json` file with one recording or a list. Each is `{ id?, messages }`, or only the messages. */
export async function readRecordings(path: string): Promise<Recording[]> {
  const text = await readText(path);
  function attempt<Value>(place: string, read: () => Value): Value {
    try {
      return read();
    } catch (error) {
      throw new HoldpointError('INVALID_RECORDING', `${place} is not a recording. ${messageOf(error)}`);
    }
  }

  if (extname(path).toLowerCase() !== '.json') {
    return linesOf(text).flatMap((line, index) => {
      const read = (): Recording => recordingOf(parseJsonKeepingDigits(line.trim()), `line ${index + 1}`);
      return line.trim() ? [attempt(`Line ${index + 1} of ${path}`, read)] : [];
    });
  }
  const whole = attempt(path, (): unknown => parseJsonKeepingDigits(text));
  const isList = Array.isArray(whole) && !(isPlainObject(whole[0]) && 'role' in whole[0]);
  return (isList ? whole : [whole]).map((item, index) =>
    attempt(`Item ${index + 1} of ${path}`, () => recordingOf(item, `item ${index + 1}`)),
  );
}

function recordingOf(value: unknown, place: string): Recording {
  const { data, error } = recordingSchema.safeParse(value);
  if (error) throw new TypeError(describeIssues(error));
  return { id: data.id ?? place, messages: data.messages };
}

/** The opening system message is the agent's to send. What follows the model's last answer has nothing to replay. */
export function exchangesOf(messages: SentMessage[]): Exchange[] {
  const exchanges: Exchange[] = [];
  let input: SentMessage[] = [];
  let open: Exchange | undefined;
  const hasPrompt = messages[0]?.role === 'system' || messages[0]?.role === 'developer';
  for (const message of hasPrompt ? messages.slice(1) : messages) {
    if (!open && message.role === 'assistant' && input.at(-1)?.role === 'user') {
      exchanges.push((open = { input, work: [], reply: undefined }));
      input = [];
    }
    if (!open) input.push(message);
    else if (message.role === 'assistant' && !callsTools(message)) [open.reply, open] = [message, undefined];
    else open.work.push(message);
  }
  return exchanges;
}
