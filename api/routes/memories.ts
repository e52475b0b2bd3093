import { deleteMemory } from '../../runtime/memory/delete-memory.ts';
import { recallModeSchema } from '../../runtime/memory/recall-mode.ts';
import { listMemories, memoryFilterSchema, memorySchema } from '../../runtime/memory/view.ts';
import { pageOf } from '../../runtime/requests/paging.ts';
import { Refusal } from '../../runtime/requests/refusal.ts';
import type { Principal } from '../auth/principal.ts';
import { route } from '../route.ts';

/** A program serves one user at a time, so its key must not be a way to walk through what is known of them all. */
function demandUser({ role }: Principal, userId: string | undefined): void {
  if (role === 'client' && userId === undefined)
    throw new Refusal(
      'invalid',
      'USER_REQUIRED',
      'A client key reaches only the memories of a user that it names. Add "?userId=".',
    );
}

export const memoryRoutes = [
  route({
    method: 'get',
    path: '/v1/memories',
    name: 'listMemories',
    summary: 'List the facts and notes that agents keep about users, newest first.',
    needs: 'read',
    query: memoryFilterSchema,
    result: pageOf(memorySchema),
    forUser: (page) => page,
    handle({ runtime, caller, query }) {
      demandUser(caller, query.userId);
      return listMemories(runtime, caller, query);
    },
  }),
  route({
    method: 'delete',
    path: '/v1/memories/:id',
    name: 'deleteMemory',
    summary: 'Delete a fact or a note.',
    needs: 'submit',
    query: memoryFilterSchema.pick({ userId: true }),
    result: memorySchema,
    forUser: (memory) => memory,
    handle({ runtime, caller, params, query }) {
      demandUser(caller, query.userId);
      return deleteMemory(runtime, caller, params.id, query.userId);
    },
  }),
  route({
    method: 'get',
    path: '/v1/recall-mode',
    name: 'getRecallMode',
    summary: 'Say whether recall searches by meaning or by text, and why.',
    needs: 'read',
    result: recallModeSchema,
    handle: async ({ runtime }) => runtime.recall.mode,
  }),
];
