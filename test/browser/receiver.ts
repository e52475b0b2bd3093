import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll } from '@jest/globals';

/** Takes webhooks on loopback, and keeps their ids. */
export async function useReceiver() {
  const ids: unknown[] = [];
  const server = createServer((request, response) => {
    ids.push(request.headers['webhook-id']);
    response.writeHead(204, { connection: 'close' }).end();
  });
  afterAll(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { ids, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/holdpoint` };
}
