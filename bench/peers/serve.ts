/** A peer's process. It drives itself, with no HTTP between, when its parent sends a load. */
import { on } from 'node:events';
import { Driver, type Engine, type Load } from '../job.ts';

const { DATABASE_URL = '', REDIS_URL = '' } = process.env;

const PEERS = {
  'LangGraph.js': async () => (await import('./langgraph.ts')).langGraph(DATABASE_URL, { usesDeltas: false }),
  'LangGraph.js, DeltaValue': async () =>
    (await import('./langgraph.ts')).langGraph(DATABASE_URL, { usesDeltas: true }),
  DBOS: async () => (await import('./dbos.ts')).dbos(DATABASE_URL),
  Floor: async () => (await import('./floor.ts')).floor(DATABASE_URL, REDIS_URL),
} satisfies Record<string, () => Promise<Engine>>;

export type Peer = keyof typeof PEERS;

const driver = new Driver(await PEERS[process.argv[2] as Peer]());
process.once('disconnect', () => process.exit());
process.send?.('ready');
for await (const [order] of on(process, 'message') as AsyncIterable<[Load | 'check']>) {
  process.send?.(order === 'check' ? await driver.check().then(() => 'checked') : await driver.drive(order));
}
