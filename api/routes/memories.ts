import { deleteMemory } from '../../runtime/memory/delete-memory.ts';
import { recallModeSchema } from '../../runtime/memory/recall-mode.ts';
import { listMemories, memoryFilterSchema, memorySchema } from '../../runtime/memory/view.ts';
import { pageOf } from '../../runtime/requests/paging.ts';
import { route } from '../route.ts';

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
    handle: ({ runtime, caller, query }) => listMemories(runtime, caller, query),
  }),
  route({
    method: 'delete',
    path: '/v1/memories/:id',
    name: 'deleteMemory',
    summary: 'Delete a fact or a note.',
    needs: 'submit',
    result: memorySchema,
    forUser: (memory) => memory,
    handle: ({ runtime, caller, params }) => deleteMemory(runtime, caller, params.id),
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
