import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** Given the means to pass a refund's request on to Medusa. Returning nothing cuts the connection. */
type Mishap = (pass: () => Promise<Response>) => Promise<Response | void>;

/** Stands before Medusa. Each refund's request meets the next of `mishaps`, while there is one. */
export async function startProxy(target: string) {
  const mishaps: Mishap[] = [];
  const server = createServer((incoming, outgoing) => {
    const relay = async () => {
      const { method, url, headers } = incoming;
      const body = method === 'POST' ? await text(incoming) : undefined;
      const passed = { authorization: headers.authorization ?? '', 'content-type': 'application/json' };
      const pass = () => fetch(target + url, { method, headers: passed, body });
      const mishap = method === 'POST' ? mishaps.shift() : undefined;
      const answer = await (mishap ? mishap(pass) : pass());
      if (!answer) return void outgoing.destroy();
      outgoing.writeHead(answer.status).end(await answer.text());
    };
    relay().catch(() => outgoing.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    mishaps,
    close: () => server.close().closeAllConnections(),
  };
}
