/** Loopback stand-ins for the services of the sales, weather and stock agents. */
import { once } from 'node:events';
import type { IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { listen } from '../../cli/boot/listen.ts';

export interface Asked {
  path: string;
  query: Record<string, string>;
  headers: IncomingHttpHeaders;
  body: unknown;
}

/** A number is a status with no body, and anything else is sent as JSON. A path with no route gets `*`, or a 404. */
type Routes = Record<string, (asked: Asked) => unknown>;

export async function startJsonService() {
  const listener = await listen('127.0.0.1', 0);
  let routes: Routes = {};
  const requests: Asked[] = [];
  listener.serve((request, response) => {
    void text(request).then((body) => {
      const { pathname: path, searchParams } = new URL(request.url ?? '', listener.url);
      const query = Object.fromEntries(searchParams);
      const asked = { path, query, headers: request.headers, body: body ? JSON.parse(body) : undefined };
      requests.push(asked);
      const answer = (routes[path] ?? routes['*'])?.(asked) ?? 404;
      if (typeof answer === 'number') response.writeHead(answer).end();
      else response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
    });
  });
  return {
    url: listener.url,
    close: () => listener.close(),
    asked: (path: string) => requests.filter((request) => request.path === path),
    /** Replaces the routes, and forgets the requests so far. */
    play(next: Routes) {
      routes = next;
      requests.length = 0;
    },
  };
}

type Manner =
  | 'accepts'
  | 'refuses the connection'
  | 'refuses the recipient'
  | 'hangs up after the message'
  | 'defers the recipient'
  | 'defers the message'
  | 'says 421 after the message';

export async function startMailServer() {
  const mails: { to: string[]; user: unknown; raw: string }[] = [];
  let manner: Manner = 'accepts';
  const refusal = (responseCode: number) => Object.assign(new Error('Not here'), { responseCode });
  const server: SMTPServer = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    onConnect: (_session, done) => done(manner === 'refuses the connection' ? refusal(421) : undefined),
    onAuth: ({ username, password }, _session, done) => done(null, { user: `${username} ${password}` }),
    onRcptTo: (_address, _session, done) =>
      done(
        manner === 'refuses the recipient'
          ? refusal(550)
          : manner === 'defers the recipient'
            ? refusal(450)
            : undefined,
      ),
    onData(stream, { envelope, user }, done) {
      // A client that stops in the middle of a message has sent none.
      text(stream).then((raw) => {
        if (manner === 'defers the message') return done(refusal(451));
        mails.push({ to: envelope.rcptTo.map(({ address }) => address), user, raw });
        if (manner === 'says 421 after the message') return done(refusal(421));
        if (manner !== 'hangs up after the message') return done();
        for (const connection of server.connections) connection.close();
      }, done);
    },
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `smtp://sales:p%40ss@127.0.0.1:${(server.server.address() as AddressInfo).port}`,
    mails,
    play(next: Manner) {
      manner = next;
      mails.length = 0;
    },
    close: () => new Promise<void>((resolve) => server.close(resolve)),
  };
}
