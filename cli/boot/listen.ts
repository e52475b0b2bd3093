import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import pTimeout from 'p-timeout';
import { messageOf } from '../../graph/errors.ts';

/** Longer than the minute after which common load balancers drop an idle connection, so that we never drop it first. */
const KEEP_ALIVE_MS = 65_000;
const DRAIN_MS = 3000;

export interface Listener {
  url: string;
  /** Requests that arrive before this is called wait for it. */
  serve(handler: RequestListener): void;
  close(): Promise<void>;
}

/** Takes the port before anything slow is started, so that a busy one is reported at once. */
export async function listen(host: string, port: number): Promise<Listener> {
  let serve!: Listener['serve'];
  const handler = new Promise<RequestListener>((resolve) => (serve = resolve));
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    response.once('finish', () => server.listening || server.closeIdleConnections());
    void handler.then((handle) => handle(request, response));
  });
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (error) {
    const isBusy = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const why = isBusy
      ? `Port ${port} on ${host} is in use. Stop what is using it, or set PORT.`
      : `Cannot listen on HOST ${host}, PORT ${port}: ${messageOf(error)}`;
    throw new Error(why, { cause: error });
  }
  const shown = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${shown}:${(server.address() as AddressInfo).port}`,
    serve,
    async close() {
      await pTimeout(once(server.close(), 'close'), { milliseconds: DRAIN_MS, message: false });
      server.closeAllConnections();
    },
  };
}
