import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { diceOf } from '../harness/dice.ts';

/** PostgreSQL's ReadyForQuery with no transaction open: whatever was asked for has been committed. */
const IDLE = Buffer.from('Z\0\0\0\u0005I');

/** Stands before a test's PostgreSQL, and now and then cuts a connection in place of passing an answer on. */
export async function startLossyProxy(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port) };
  const dice = diceOf(1, 'proxy');
  let odds = Infinity;
  let lost = 0;

  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ ...target, noDelay: true });
    const cut = () => [client, database].forEach((socket) => socket.destroy());
    for (const socket of [client, database]) socket.on('error', cut).on('close', cut);
    client.pipe(database).on('data', (answer: Buffer) => {
      const isLost = answer.subarray(-IDLE.length).equals(IDLE) && dice.between(0, odds) < 1;
      if (!isLost) return void client.write(answer);
      lost++;
      cut();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.port = String((server.address() as AddressInfo).port);

  return {
    url: url.href,
    loseOneIn: (answers: number) => void (odds = answers),
    lost: () => lost,
    close: () => void server.close(),
  };
}
