/**
 * Follows a thread's conversation, whoever writes to it. A reader is sent the difference between two checkpoints, so a
 * message that is replaced comes again under its id, and no checkpoint in between has to be read.
 */
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { listIn } from '../../graph/changes.ts';
import type { Message } from '../../graph/messages.ts';
import { conversationField } from '../../sdk/agent.ts';
import { InProcessSignal } from '../queue/in-process-signal.ts';
import { quietMs } from '../runs/watch-run.ts';
import type { Runtime } from '../runtime.ts';
import { lastCheckpoint } from './checkpoints.ts';

/** `<from>.<to>.<count>`: the reader has that many messages of the difference between those two checkpoints. */
export const threadPlace = z.string().regex(/^\d{1,9}\.\d{1,9}\.\d{1,9}$/, 'must be the id of an event of this stream');

export type ThreadEvent = { type: 'message'; id: string; message: Message } | { type: 'quiet' };

export async function conversationAt(
  { agents, states }: Runtime,
  thread: { id: string; agent: string | null },
  seq: number,
): Promise<Message[]> {
  const { state, version } = await states.at(thread.id, seq);
  const agent = agents.nearest(thread.agent ?? '', version);
  return listIn(state[(agent && conversationField(agent)) ?? 'messages']) as Message[];
}

/** Ends when the signal fires, or the thread is erased. */
export async function* watchThread(
  runtime: Runtime,
  threadId: string,
  { after = '0.0.0', signal }: { after: string | undefined; signal: AbortSignal },
): AsyncGenerator<ThreadEvent> {
  const { db } = runtime;
  const news = new InProcessSignal(signal);
  const stopListening = runtime.news.listen(threadId, () => news.notify());
  let [from = 0, to = 0, count = 0] = after.split('.').map(Number);
  let known: Message[] | undefined;
  try {
    while (!signal.aborted) {
      const last = await lastCheckpoint(db, threadId);
      const thread = await db.thread.findUnique({ where: { id: threadId }, select: { id: true, agent: true } });
      if (!thread) return;
      // A place that does not exist, as after a restore from a backup, starts the conversation again.
      if (from > to || to > last) [from, to, count, known] = [0, 0, 0, []];
      if (from === to) count = 0;
      known ??= await conversationAt(runtime, thread, from);
      for (const seq of [to, last]) {
        if (seq === from) continue;
        const messages = await conversationAt(runtime, thread, seq);
        for (const message of changedSince(known, messages).slice(count))
          yield { type: 'message', id: `${from}.${seq}.${++count}`, message };
        [from, to, count, known] = [seq, seq, 0, messages];
      }
      while (!(await news.wait(quietMs(runtime)))) yield { type: 'quiet' };
    }
  } finally {
    stopListening();
  }
}

function changedSince(before: Message[], now: Message[]): Message[] {
  const byId = new Map(before.map((message) => [message.id, message]));
  return now.filter((message) => !isDeepStrictEqual(byId.get(message.id), message));
}
