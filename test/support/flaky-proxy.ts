import { once } from 'node:events';
import { createServer, request, type IncomingHttpHeaders, type OutgoingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';

/** `lose` passes the request on and drops its answer. A status is answered in the server's place. */
export type Mishap = 'lose' | 'hang' | { status: number; headers?: OutgoingHttpHeaders };

/** Stands before a test's Holdpoint. Each request meets the next of `mishaps`, while there is one. */
export async function startFlakyProxy(target: string) {
  const mishaps: Mishap[] = [];
  const seen: { url: string; headers: IncomingHttpHeaders; at: number }[] = [];
  const server = createServer((incoming, response) => {
    const { method, url = '', headers } = incoming;
    seen.push({ url, headers, at: performance.now() });
    const mishap = mishaps.shift();
    if (mishap === 'hang') return;
    if (typeof mishap === 'object') return void response.writeHead(mishap.status, mishap.headers).end('<h1>No</h1>');
    const passed = request(target + url, { method, headers, agent: false }, (answer) => {
      if (mishap === 'lose') return void response.destroy();
      answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode!, answer.headers));
    });
    incoming.pipe(passed).on('error', () => response.destroy());
    response.on('close', () => passed.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    mishaps,
    seen,
    cut: () => server.closeAllConnections(),
    close: () => server.close().closeAllConnections(),
  };
}

export type FlakyProxy = Awaited<ReturnType<typeof startFlakyProxy>>;
