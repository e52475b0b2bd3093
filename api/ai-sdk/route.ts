/** What the AI SDK's `useChat` sends. The thread is the history, so of the messages that it sends only the last is read. */
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { columnText, threadKeyText, userIdText } from '../../engine/text-fields.ts';
import { textOf, type NewMessage } from '../../graph/messages.ts';
import { findRun, type Caller } from '../../runtime/access/ownership.ts';
import { invalid, parseRequest } from '../../runtime/requests/refusal.ts';
import { threadKeyDigest } from '../../runtime/runs/insert-run.ts';
import { submitRun } from '../../runtime/runs/submit-run.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { lastCheckpoint } from '../../runtime/threads/checkpoints.ts';
import { conversationAt } from '../../runtime/threads/watch-thread.ts';
import { conversationField } from '../../sdk/agent.ts';
import { agentOpenToUsers } from '../end-user-views.ts';
import { openResponseStream } from '../event-stream.ts';
import { route } from '../route.ts';
import { streamReply } from './stream-reply.ts';

export const AI_SDK_PATH = '/ai-sdk';

const userMessage = z.looseObject({
  id: columnText(256),
  role: z.literal('user', "must be the user's. Tools are run, and approvals decided, on the server"),
  parts: z.array(z.looseObject({ type: z.string() })),
});

const chatRequest = z.looseObject({
  id: threadKeyText,
  messages: z.array(z.unknown()).optional(),
  message: z.unknown().optional(),
  userId: userIdText.nullish(),
});

export const chatRoute = route({
  method: 'post',
  path: `${AI_SDK_PATH}/:agent`,
  name: 'chat',
  summary: "Answer a message from the AI SDK's useChat, as a UI message stream.",
  needs: 'submit',
  body: chatRequest,
  result: 'text/event-stream',
  // Opens the route to end users. The stream has only text that their other streams have too.
  forUser: () => {},
  async handle({ runtime, limits, caller, params, body, response, signal }) {
    const agent =
      caller.role === 'user' ? agentOpenToUsers(runtime, params.agent) : runtime.agents.submittable(params.agent);
    const field = conversationField(agent);
    if (!field) throw invalid(`Agent "${agent.name}" takes no messages.`);
    const message = storedMessage(body.message ?? body.messages?.at(-1));
    limits.admitStream(caller, response);
    await limits.admitRun(caller);

    const address = { agent: agent.name, userId: body.userId ?? caller.userId ?? null, threadKey: body.id };
    const earlier = await idsBefore(runtime, caller, address, message.id);
    const id = uuid();
    const idempotencyKey = JSON.stringify([AI_SDK_PATH, agent.name, body.id, message.id]);
    const runId = await submitRun(
      runtime,
      caller,
      { ...address, input: { [field]: [message] } },
      { id, idempotencyKey },
    );
    const run = await findRun(runtime.db, caller, runId);

    response.set('x-vercel-ai-ui-message-stream', 'v1');
    const asked = { run, field, messageId: message.id, earlier, isNew: runId === id };
    await streamReply(runtime, asked, openResponseStream(response, signal));
    response.end();
  },
});

function storedMessage(sent: unknown): NewMessage & { id: string } {
  const { id, parts } = parseRequest(userMessage, sent, 'last message');
  const content = parts.filter(({ type }) => type === 'text' || type === 'file');
  const hasFile = content.some(({ type }) => type === 'file');
  const text = textOf({ content });
  if (!hasFile && !text.trim()) throw invalid('The last message is blank.');
  // The prefix keeps a sender from naming, and so replacing, a message that is not theirs.
  return { id: `user:${id}`, role: 'user', content: hasFile ? content : text };
}

/** The messages that are no part of the reply. A request that is sent again finds its own message, and the reply after it. */
async function idsBefore(
  runtime: Runtime,
  { tenant }: Caller,
  address: { agent: string; userId: string | null; threadKey: string },
  messageId: string,
): Promise<string[]> {
  const { db } = runtime;
  const thread = await db.thread.findUnique({ where: { keyDigest: threadKeyDigest({ tenant, ...address }) ?? '' } });
  const messages = thread ? await conversationAt(runtime, thread, await lastCheckpoint(db, thread.id)) : [];
  const ids = messages.map(({ id }) => id);
  return ids.includes(messageId) ? ids.slice(0, ids.indexOf(messageId)) : ids;
}
