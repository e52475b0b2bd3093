import { z } from 'zod';
import { describeIssues, HoldpointError, messageOf } from '../../graph/errors.ts';
import { messageSchema } from '../../graph/messages.ts';
import { callsTools, type SentMessage } from '../models/history.ts';
import { linesOf, readText } from './read-text.ts';

/** Exports often write null for a field that a message lacks. */
const recordedMessage = z
  .record(z.string(), z.unknown())
  .transform((message): unknown => Object.fromEntries(Object.entries(message).filter(([, value]) => value !== null)))
  .pipe(messageSchema);
const recordingSchema = z.object({ id: z.coerce.string().optional(), messages: z.array(recordedMessage) });

/** A conversation as it once went, in OpenAI's chat shape. */
export interface Recording {
  id: string;
  messages: SentMessage[];
}

/** One run's worth of a recording. */
export interface Exchange {
  input: SentMessage[];
  /** Unset when the recording ends before the reply. */
  reply: SentMessage | undefined;
}

/** Reads a file that has one `{ id?, messages }` on each line. */
export async function readRecordings(path: string): Promise<Recording[]> {
  const lines = linesOf(await readText(path)).map((line) => line.trim());
  return lines.flatMap((line, index) => {
    if (!line) return [];
    try {
      const { data, error } = recordingSchema.safeParse(JSON.parse(line));
      if (error) throw new TypeError(describeIssues(error));
      return [{ id: data.id ?? `line ${index + 1}`, messages: data.messages }];
    } catch (error) {
      throw new HoldpointError(
        'INVALID_RECORDING',
        `Line ${index + 1} of ${path} is not a recording. ${messageOf(error)}`,
      );
    }
  });
}

/** The opening system message is the agent's to send. What follows the model's last answer has nothing to replay. */
export function exchangesOf(messages: SentMessage[]): Exchange[] {
  const exchanges: Exchange[] = [];
  let input: SentMessage[] = [];
  let open: Exchange | undefined;
  for (const message of messages[0]?.role === 'system' ? messages.slice(1) : messages) {
    if (!open && message.role === 'assistant' && input.at(-1)?.role === 'user') {
      exchanges.push((open = { input, reply: undefined }));
      input = [];
    }
    if (!open) input.push(message);
    else if (message.role === 'assistant' && !callsTools(message)) [open.reply, open] = [message, undefined];
  }
  return exchanges;
}
