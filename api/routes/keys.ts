import { z } from 'zod';
import {
  issueKey,
  keyFilterSchema,
  keySchema,
  listKeys,
  newKeySchema,
  withdrawKey,
} from '../../runtime/access/manage-keys.ts';
import { pageOf } from '../../runtime/requests/paging.ts';
import { route } from '../route.ts';

export const keyRoutes = [
  route({
    method: 'post',
    path: '/v1/keys',
    name: 'createKey',
    summary: 'Make a key. Its secret is in this answer, and nowhere else.',
    needs: 'administer',
    body: newKeySchema,
    result: keySchema.extend({ key: z.string() }),
    statuses: [201],
    handle: ({ runtime, caller, body }) => issueKey(runtime, caller, body),
  }),
  route({
    method: 'get',
    path: '/v1/keys',
    name: 'listKeys',
    summary: 'List keys, newest first. Admins of tenant `default` see those of all tenants.',
    needs: 'administer',
    query: keyFilterSchema,
    result: pageOf(keySchema),
    handle: ({ runtime, caller, query }) => listKeys(runtime, caller, query),
  }),
  route({
    method: 'delete',
    path: '/v1/keys/:id',
    name: 'revokeKey',
    summary: 'Revoke a key, and with it its sessions and streams.',
    needs: 'administer',
    result: keySchema,
    handle: ({ runtime, caller, params }) => withdrawKey(runtime, caller, params.id),
  }),
];
