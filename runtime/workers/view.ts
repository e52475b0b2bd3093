import { z } from 'zod';
import { busySemaphores } from '../guards/slots.ts';
import { queueName } from '../queue/step-queues.ts';
import { MAX_PAGE } from '../requests/paging.ts';
import { time, timeOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { liveWorkers } from './heartbeats.ts';

export const fleetSchema = z.object({
  queues: z
    .array(
      z.object({
        name: z.string().describe('As Bull Board shows it.'),
        agent: z.string(),
        version: z.int(),
        waiting: z.int().describe('Jobs that no worker has taken.'),
        active: z.int(),
        oldestWaitingAt: time.nullable(),
      }),
    )
    .nullable()
    .describe('One for each agent in the config. Null while the queue does not answer.'),
  workers: z
    .array(
      z.object({ id: z.string(), agents: z.array(z.object({ name: z.string(), version: z.int() })), seenAt: time }),
    )
    .describe('Those that are alive, oldest first.'),
  semaphores: z
    .array(
      z.object({
        name: z.string().describe('As for a breaker, then the digest of its key if it has one.'),
        capacity: z.int(),
        held: z.int(),
        waiting: z.int(),
      }),
    )
    .describe(`Those that are in use, up to ${MAX_PAGE}. The longest line is first.`),
});

export type FleetView = z.infer<typeof fleetSchema>;

export async function readFleet(runtime: Runtime): Promise<FleetView> {
  const { db, leaseMs } = runtime;
  const [queues, workers, semaphores] = await Promise.all([
    readQueues(runtime).catch(() => null),
    liveWorkers(db, leaseMs),
    busySemaphores(db, MAX_PAGE),
  ]);
  return {
    queues,
    workers: workers.map(({ id, agents, seenAt }) => ({ id, agents: agents ?? [], seenAt: seenAt.toISOString() })),
    semaphores,
  };
}

export function readQueues({ agents, queues }: Runtime): Promise<NonNullable<FleetView['queues']>> {
  return Promise.all(
    agents.all.map(async ({ name: agent, version }) => {
      const { oldestAt, ...counts } = await queues.depth({ agent, version });
      return { name: queueName({ agent, version }), agent, version, ...counts, oldestWaitingAt: timeOf(oldestAt) };
    }),
  );
}
