import { eraseThread, eraseUser, erasureSchema } from '../../runtime/erasure/erase.ts';
import { erasurePreviewSchema, previewThread, previewUser } from '../../runtime/erasure/preview.ts';
import { readThread, threadSchema } from '../../runtime/threads/view.ts';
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
  route({
    method: 'get',
    path: '/v1/threads/:id/erasure',
    name: 'previewThreadErasure',
    summary: 'Count what erasing a thread would take.',
    needs: 'administer',
    result: erasurePreviewSchema,
    handle: ({ runtime, caller, params }) => previewThread(runtime.db, caller, params.id),
  }),
  route({
    method: 'get',
    path: '/v1/users/:id/erasure',
    name: 'previewUserErasure',
    summary: 'Count what erasing a user would take.',
    needs: 'administer',
    result: erasurePreviewSchema,
    handle: ({ runtime, caller, params }) => previewUser(runtime.db, caller, params.id),
  }),
  route({
    method: 'delete',
    path: '/v1/threads/:id',
    name: 'eraseThread',
    summary: 'Erase a thread, its forks, and the threads that its runs opened. Live runs are cancelled.',
    needs: 'administer',
    result: erasureSchema,
    handle: ({ runtime, caller, params }) => eraseThread(runtime, caller, params.id),
  }),
  route({
    method: 'delete',
    path: '/v1/users/:id',
    name: 'eraseUser',
    summary: 'Erase every thread and schedule of a user. Live runs are cancelled.',
    needs: 'administer',
    result: erasureSchema,
    handle: ({ runtime, caller, params }) => eraseUser(runtime, caller, params.id),
  }),
];
