import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll } from '@jest/globals';

/** Takes webhooks on loopback, and keeps their ids. A test may change the status that it answers with. */
export async function useReceiver() {
  const ids: unknown[] = [];
  const answer = { status: 204 };
  const server = createServer((request, response) => {
    ids.push(request.headers['webhook-id']);
    response.writeHead(answer.status, { connection: 'close' }).end();
  });
  afterAll(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { ids, answer, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/holdpoint` };
}
