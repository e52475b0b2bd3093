import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import type { RequestHandler } from 'express';
import type { Runtime } from '../runtime/runtime.ts';
import type { Credentials } from './auth/credentials.ts';
import { requirePermission, permissionsOf } from './auth/principal.ts';

export const BOARD_PATH = '/queues';

/** Bull Board spans tenants, so it is for the operator's people: all of it for admins, and read-only for the rest. */
export function bullBoard({ agents, queues }: Runtime, credentials: Credentials): RequestHandler {
  function board(readOnlyMode: boolean): RequestHandler {
    const serverAdapter = new ExpressAdapter().setBasePath(BOARD_PATH);
    const adapters = agents.all.map(
      ({ name, version }) => new BullMQAdapter(queues.of({ agent: name, version }), { readOnlyMode }),
    );
    createBullBoard({ queues: adapters, serverAdapter, options: { uiConfig: { boardTitle: 'Holdpoint queues' } } });
    return serverAdapter.getRouter() as RequestHandler;
  }
  const [full, readOnly] = [board(false), board(true)];

  return async (request, response, next) => {
    const principal = await credentials.authenticate(request);
    requirePermission(principal, request.method === 'GET' ? 'observe' : 'operate');
    await (permissionsOf(principal).includes('operate') ? full : readOnly)(request, response, next);
  };
}
