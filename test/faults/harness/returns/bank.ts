import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export interface Entry {
  key: string;
  tool: string;
  orderId: string;
  amount: number;
}

/** It books each idempotency key once, and cuts the connection after booking every seventh. */
export async function startBank() {
  const entries = new Map<string, Entry>();
  const server = createServer((request, response) => {
    json(request).then(
      (body) => {
        const entry = body as Entry;
        const isNew = !entries.has(entry.key);
        if (isNew) entries.set(entry.key, entry);
        if (isNew && entries.size % 7 === 0) response.destroy();
        else response.end();
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    entries,
    stop: () => server.close().closeAllConnections(),
  };
}
