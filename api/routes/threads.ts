import { readThread, threadSchema } from '../../runtime/views/threads.ts';
import { threadForUser } from '../end-user-views.ts';
import { route } from '../route.ts';

export const threadRoutes = [
  route({
    method: 'get',
    path: '/v1/threads/:id',
    name: 'getThread',
    summary: 'Read a thread and its latest state.',
    needs: 'read',
    result: threadSchema,
    forUser: threadForUser,
    handle: ({ runtime, caller, params }) => readThread(runtime, caller, params.id),
  }),
];
