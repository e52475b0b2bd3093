import { z } from 'zod';
import { pausedAgents } from '../agents/pause-agent.ts';
import { busySemaphores } from '../guards/slots.ts';
import { heldSteps } from '../queue/backlog.ts';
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
        waiting: z.int().describe('Steps that no worker has taken, `held` included.'),
        held: z.int().describe('Those that have no job yet: behind a backlog, a pause or a missing version.'),
        active: z.int(),
        oldestWaitingAt: time.nullable(),
        isPaused: z.boolean(),
        workers: z.int().describe('How many live workers have this version.'),
      }),
    )
    .nullable()
    .describe(
      'One for each version that the config or a live worker has, or that a step is held for. Null while the queue does not answer.',
    ),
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

/** What the database knows of a queue, and BullMQ does not. */
export interface QueueFacts {
  agent: string;
  version: number;
  held: number;
  heldSince: number | null;
  isPaused: boolean;
  workerIds: string[];
}

export async function readQueueFacts({ db, leaseMs, agents }: Runtime): Promise<QueueFacts[]> {
  const [held, paused, workers] = await Promise.all([heldSteps(db), pausedAgents(db), liveWorkers(db, leaseMs)]);
  const named = [...agents.all, ...workers.flatMap((worker) => worker.agents ?? [])];
  const versions = [...named.map(({ name, version }) => ({ agent: name, version })), ...held];
  return [...new Map(versions.map((each) => [queueName(each), each])).values()].map(({ agent, version }) => {
    const own = held.find((each) => each.agent === agent && each.version === version);
    const having = workers.filter((worker) =>
      worker.agents?.some((each) => each.name === agent && each.version === version),
    );
    return {
      agent,
      version,
      held: own?.count ?? 0,
      heldSince: own?.since.getTime() ?? null,
      isPaused: paused.has(agent),
      workerIds: having.map(({ id }) => id),
    };
  });
}

export async function readFleet(runtime: Runtime): Promise<FleetView> {
  const { db, leaseMs } = runtime;
  const [facts, workers, semaphores] = await Promise.all([
    readQueueFacts(runtime),
    liveWorkers(db, leaseMs),
    busySemaphores(db, MAX_PAGE),
  ]);
  return {
    queues: await Promise.all(facts.map((each) => queueView(runtime, each))).catch(() => null),
    workers: workers.map(({ id, agents, seenAt }) => ({ id, agents: agents ?? [], seenAt: seenAt.toISOString() })),
    semaphores,
  };
}

async function queueView({ queues }: Runtime, facts: QueueFacts): Promise<NonNullable<FleetView['queues']>[number]> {
  const { agent, version, held, heldSince, workerIds } = facts;
  const { waiting, active, oldestAt, isPaused } = await queues.depth(facts);
  const times = [oldestAt, heldSince].filter((at) => at !== null);
  return {
    name: queueName(facts),
    agent,
    version,
    waiting: waiting + held,
    held,
    active,
    oldestWaitingAt: timeOf(times.length > 0 ? Math.min(...times) : null),
    isPaused: facts.isPaused || isPaused,
    workers: workerIds.length,
  };
}
