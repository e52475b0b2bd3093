import { z } from 'zod';
import type { Write } from '../../runtime/db/database.ts';
import { conversationSchema, readConversation } from '../../runtime/handoffs/conversation.ts';
import { releaseHandoff } from '../../runtime/handoffs/open-and-release.ts';
import { handoffFilterSchema, handoffSchema, listHandoffs, readHandoff } from '../../runtime/handoffs/view.ts';
import { answerFilterSchema, answerSchema, listAnswers } from '../../runtime/interrupts/view.ts';
import { pageOf } from '../../runtime/requests/paging.ts';
import { conflict } from '../../runtime/requests/refusal.ts';
import { postMessage } from '../../runtime/threads/post-message.ts';
import { idempotencyHeaders, route } from '../route.ts';

const released = (): Error => conflict('HANDOFF_RELEASED', 'This thread has been given back to the agent.');

export const handoffRoutes = [
  route({
    method: 'get',
    path: '/v1/runs/:id/conversation',
    name: 'getConversation',
    summary: 'Read the conversation that led to a run, with the author of each reply from staff.',
    needs: 'inspect',
    result: conversationSchema,
    handle: ({ runtime, caller, params }) => readConversation(runtime, caller, params.id),
  }),
  route({
    method: 'get',
    path: '/v1/answers',
    name: 'listAnswers',
    summary: 'List the questions that staff have answered, latest first.',
    needs: 'inspect',
    query: answerFilterSchema,
    result: pageOf(answerSchema),
    handle: ({ runtime, caller, query }) => listAnswers(runtime, caller, query),
  }),
  route({
    method: 'get',
    path: '/v1/handoffs',
    name: 'listHandoffs',
    summary: 'List the threads that were handed to staff, newest first.',
    needs: 'inspect',
    query: handoffFilterSchema,
    result: pageOf(handoffSchema),
    handle: ({ runtime, caller, query }) => listHandoffs(runtime, caller, query),
  }),
  route({
    method: 'get',
    path: '/v1/handoffs/:id',
    name: 'getHandoff',
    summary: 'Read a handoff.',
    needs: 'inspect',
    result: handoffSchema,
    handle: ({ runtime, caller, params }) => readHandoff(runtime, caller, params.id),
  }),
  route({
    method: 'post',
    path: '/v1/handoffs/:id/replies',
    name: 'replyInHandoff',
    summary: 'Add a reply from staff to the conversation.',
    needs: 'decide',
    headers: idempotencyHeaders,
    body: z.strictObject({ message: z.string().regex(/\S/, 'must not be blank') }),
    result: handoffSchema,
    statuses: [202],
    async handle({ runtime, caller, params, body, headers }) {
      const handoff = await readHandoff(runtime, caller, params.id);
      // A repeat of a reply that was taken does not get as far as the fence, so it is not refused after a release.
      const fence = async ({ sql }: Write): Promise<void> => {
        if (await sql.handoff.count({ where: { id: handoff.id, releasedAt: { not: null } } })) throw released();
      };
      const message = { threadId: handoff.conversationId ?? handoff.threadId, content: body.message };
      await postMessage(runtime, caller, message, { idempotencyKey: headers['idempotency-key'], fence });
      return handoff;
    },
  }),
  route({
    method: 'post',
    path: '/v1/handoffs/:id/release',
    name: 'releaseHandoff',
    summary: 'Give the thread back to the agent.',
    needs: 'decide',
    result: handoffSchema,
    async handle({ runtime, caller, params }) {
      const { id } = await readHandoff(runtime, caller, params.id);
      if (!(await runtime.writer.transaction('upkeep', (write) => releaseHandoff(write, id, caller.actor))))
        throw released();
      return readHandoff(runtime, caller, id);
    },
  }),
];
