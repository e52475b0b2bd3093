import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { Client, SdkHttpError, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { DigitKeepingBuffer, responseKeepingDigits } from './long-numbers.ts';

export type McpServer =
  | { command: string; args?: string[]; env?: Record<string, string>; cwd?: string }
  | { url: string; headers?: Record<string, string> };

const CLIENT_INFO = { name: 'holdpoint', version: '1' };
/** Long enough for `npx` to fetch a server that is not installed yet. */
const CONNECT_TIMEOUT_MS = 60_000;

/** One session with a server, begun when it is needed and begun again when it is lost. */
export class Connection {
  #client: Promise<Client> | undefined;

  constructor(private readonly server: McpServer) {}

  async use<Value>(request: (client: Client) => Promise<Value>, mayRenew = true): Promise<Value> {
    const opened = (this.#client ??= this.#open());
    const client = await opened;
    try {
      return await request(client);
    } catch (error) {
      // A server that has restarted turns the old session away unread: with 404 by the protocol, and often with 400.
      const isStale = error instanceof SdkHttpError && [400, 404].includes(error.status) && client.transport?.sessionId;
      if (!isStale) throw error;
      // Not closed, since that would break off the session's other requests before they too are turned away.
      if (this.#client === opened) this.#client = undefined;
      if (!mayRenew) throw error;
      return this.use(request, false);
    }
  }

  async close(): Promise<void> {
    const client = await this.#client?.catch(() => undefined);
    this.#client = undefined;
    await client?.close();
  }

  #open(): Promise<Client> {
    const forget = (): void => {
      if (this.#client === opening) this.#client = undefined;
    };
    const opening = connect(this.server, forget);
    opening.catch(forget);
    return opening;
  }
}

async function connect(server: McpServer, onClose: () => void): Promise<Client> {
  // Over stdio, asking which revision a server speaks would start it twice.
  const client = new Client(CLIENT_INFO, { versionNegotiation: { mode: 'url' in server ? 'auto' : 'legacy' } });
  client.onclose = onClose;
  const transport =
    'url' in server
      ? new StreamableHTTPClientTransport(new URL(server.url), {
          requestInit: { headers: server.headers },
          fetch: (url, init) => fetchWithoutListening(url, init).then(responseKeepingDigits),
        })
      : new BackgroundTransport(server);
  await client.connect(transport, { timeout: CONNECT_TIMEOUT_MS });
  return client;
}

/** The stream of a server's own notices is optional, is of no use to us, and would keep this process alive. */
async function fetchWithoutListening(url: string | URL, init?: RequestInit): Promise<Response> {
  const isListening = init?.method === 'GET' && !new Headers(init.headers).has('last-event-id');
  return isListening ? new Response(null, { status: 405 }) : fetch(url, init);
}

/** A child that does not keep this process alive, and ends with it. A request in flight holds it by its time-out. */
class BackgroundTransport extends StdioClientTransport {
  #handles: (ChildProcess | Socket)[] = [];

  override async start(): Promise<void> {
    // The transport offers no public way to see a message before it is parsed.
    Object.assign(this, { _readBuffer: new DigitKeepingBuffer() });
    await super.start();
    // The transport offers its child's id, but no public way to unreference it.
    const child = (this as unknown as { _process: ChildProcess })._process;
    this.#handles = [child, child.stdin as Socket, child.stdout as Socket];
    for (const handle of this.#handles) handle.unref();
    const kill = (): void => void child.kill();
    process.once('exit', kill);
    child.once('exit', () => process.off('exit', kill));
  }

  override async close(): Promise<void> {
    for (const handle of this.#handles) handle.ref();
    await super.close();
  }
}
