/** One run as the AI SDK's UI message stream. It ends when the run has nothing more to say for now. */
import { listIn } from '../../graph/changes.ts';
import type { Json } from '../../graph/json.ts';
import { textOf, type Message } from '../../graph/messages.ts';
import type { RunRow } from '../../runtime/access/ownership.ts';
import type { RunView } from '../../runtime/runs/view.ts';
import { isAtRest } from '../../runtime/runs/wait-for-run.ts';
import { watchRun } from '../../runtime/runs/watch-run.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { spoken } from '../end-user-views.ts';
import { HEARTBEAT, type ResponseStream } from '../event-stream.ts';
import { TextParts, type Chunk } from './text-parts.ts';

export interface Asked {
  run: RunRow;
  /** The state field of the conversation. */
  field: string;
  messageId: string;
  /** The ids of the messages that came before the reply. */
  earlier: string[];
  /** A run that was under way already may be in the middle of a sentence, so its tokens are left out. */
  isNew: boolean;
}

export async function streamReply(runtime: Runtime, asked: Asked, stream: ResponseStream): Promise<void> {
  const { run: row, field, isNew } = asked;
  const parts = new TextParts();
  const told = new Set(asked.earlier);
  const messageIds = [asked.messageId];
  const metadata = { threadId: row.threadId, runId: row.id, messageIds };
  const send = (chunks: Chunk[]): Promise<void> =>
    stream.write(chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join(''));

  await send([{ type: 'start', messageMetadata: metadata }]);
  let run: RunView | undefined;
  let lastText = '';
  for await (const event of watchRun(runtime, row, { ...stream, after: 0 })) {
    if (event.type === 'token' && isNew) await send(parts.token(event.callId, event.text));
    else if (event.type === 'reset') await send(parts.abandon(event.callId));
    else if (event.type === 'step') {
      const written = spoken(listIn(event.step.update?.[field] as Json) as Message[]);
      for (const message of written.filter(({ id, role }) => role === 'assistant' && !told.has(id))) {
        told.add(message.id);
        messageIds.push(message.id);
        lastText = textOf(message);
        await send([...parts.whole(lastText), { type: 'message-metadata', messageMetadata: metadata }]);
      }
    } else if (event.type === 'status') {
      run = event.run;
      if (isAtRest(run) || (await isBehindWaitingRun(runtime, run))) break;
    } else if (event.type === 'quiet') {
      // A short wait for a retry or a slot is sat out. An outage can last hours, and the thread's stream has the rest.
      if (run?.waitingFor.length) break;
      await stream.write(HEARTBEAT);
    }
    if (stream.signal.aborted) return;
  }
  if (!run || stream.signal.aborted) return;

  // A failed run's reply and a question to the user are said, but are not messages of the thread.
  const questions = run.interrupts.flatMap(({ to, value }) =>
    to === 'user' && typeof value === 'string' ? value : [],
  );
  const apology = run.status === 'failed' && run.reply !== lastText ? run.reply : null;
  const waitingFor = run.waitingFor.map(({ kind }) => kind);
  await send([
    ...[...questions, ...(apology ? [apology] : [])].flatMap((text) => parts.whole(text)),
    ...parts.close(),
    { type: 'finish', messageMetadata: { ...metadata, status: run.status, waitingFor } },
    ...(run.status === 'failed' && !apology ? [{ type: 'error', errorText: 'The run failed.' } as const] : []),
  ]);
  await stream.write('data: [DONE]\n\n');
}

/** An approval can take days, and the chat should not be busy for as long. */
async function isBehindWaitingRun({ db }: Runtime, { threadId, waitingFor }: RunView): Promise<boolean> {
  const isBehind = waitingFor.some(({ kind }) => kind === 'thread');
  return isBehind && (await db.run.count({ where: { threadId, status: 'waiting' } })) > 0;
}
