import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** What becomes of a connection from this piece on. A silent one carries nothing more, not even its closing. */
export type Fate = 'silence' | 'cut' | undefined;

export type TcpProxy = Awaited<ReturnType<typeof startTcpProxy>>;

/** Stands before a test's server, as a NAT or a cloud's endpoint does. */
export async function startTcpProxy(serverUrl: string) {
  const url = new URL(serverUrl);
  const links = new Set<{ sockets: Socket[]; isSilent: boolean }>();
  const proxy = {
    url: '',
    /** Where new connections go. The open ones stay where they are, as they do in a failover. */
    port: Number(url.port),
    /** Is shown each piece before it is passed on. */
    judge: undefined as ((piece: Buffer, from: 'client' | 'server') => Fate) | undefined,
    /** Silences the open connections, or those of them that `picks` chooses. New ones work. */
    silence(picks = () => true) {
      for (const link of links) link.isSilent ||= picks();
    },
    /** Closes the silent connections, as a time-out somewhere would at last: at both ends, or only the server's. */
    dropSilent(end?: 'server') {
      for (const link of links)
        if (link.isSilent && end) link.sockets[1]?.destroy();
        else if (link.isSilent) drop(link);
    },
    close() {
      listener.close();
      for (const link of links) drop(link);
    },
  };

  function drop(link: { sockets: Socket[]; isSilent: boolean }) {
    links.delete(link);
    for (const socket of link.sockets) socket.destroy();
  }

  const listener = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const server = connect({ host: url.hostname, port: proxy.port, noDelay: true });
    const link = { sockets: [client, server], isSilent: false };
    links.add(link);
    for (const [from, source, sink] of [
      ['client', client, server],
      ['server', server, client],
    ] as const) {
      const end = () => link.isSilent || (links.delete(link), sink.destroySoon(), source.destroy());
      source.on('error', end).on('end', end);
      source.on('data', (piece: Buffer) => {
        const fate = link.isSilent ? 'silence' : proxy.judge?.(piece, from);
        if (fate === 'cut') drop(link);
        else if (fate === 'silence') link.isSilent = true;
        else sink.write(piece);
      });
    }
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const own = new URL(serverUrl);
  own.port = String((listener.address() as AddressInfo).port);
  return Object.assign(proxy, { url: own.href });
}
