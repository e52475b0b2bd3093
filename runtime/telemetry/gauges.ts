/** The state that all processes share, read afresh for each scrape. What cannot be read is left out, and never shown as zero. */
import pTimeout from 'p-timeout';
import { Gauge, Registry } from 'prom-client';
import { listBreakers } from '../guards/view.ts';
import { probeServers } from '../health.ts';
import type { Runtime } from '../runtime.ts';
import { liveWorkers } from '../workers/heartbeats.ts';
import { readQueueFacts } from '../workers/view.ts';
import { readProgress, readWaitingWork, semaphoreLoads } from './waiting-work.ts';

/** Well within the 10 s that Prometheus waits. */
const TIMEOUT = { milliseconds: 5000 };

type Sample = [labels: Record<string, string | number>, value: number];
type Reading = [name: string, help: string, samples: number | Sample[]];

export async function readGauges(runtime: Runtime): Promise<Registry> {
  const probing = probeServers(runtime);
  const [database, queue] = await Promise.all(
    [fromDatabase, fromQueues].map((read) => pTimeout(read(runtime), TIMEOUT).catch(() => undefined)),
  );
  const faults = await probing;
  const readings: Reading[] = [
    [
      'database_up',
      'Whether the database answered this scrape, and takes writes.',
      database && faults.database === null ? 1 : 0,
    ],
    ['queue_up', 'Whether the queue answered this scrape, and takes jobs.', queue && faults.queue === null ? 1 : 0],
    ...(database ?? []),
    ...(queue ?? []),
  ];
  const registry = new Registry();
  for (const [name, help, given] of readings) {
    const samples: Sample[] = typeof given === 'number' ? [[{}, given]] : given;
    const [first] = samples;
    if (!first) continue;
    const gauge = new Gauge({
      name: `holdpoint_${name}`,
      help,
      labelNames: Object.keys(first[0]),
      registers: [registry],
    });
    for (const [labels, value] of samples) gauge.set(labels, value);
  }
  return registry;
}

async function fromDatabase(runtime: Runtime): Promise<Reading[]> {
  const { db, leaseMs } = runtime;
  const [work, progress, workers, breakers, semaphores] = await Promise.all([
    readWaitingWork(db),
    readProgress(db, leaseMs),
    liveWorkers(db, leaseMs),
    listBreakers(runtime),
    semaphoreLoads(db),
  ]);
  return [
    ['workers_alive', 'Workers that were heard from within a lease.', workers.length],
    ['steps_due', 'Steps that are ready or overdue, and that no worker holds.', progress.dueSteps],
    ['progress_age_seconds', 'Time since a worker last recorded a step or a call.', progress.idleSeconds],
    ['approvals_pending', 'Approvals that wait for a decision.', work.pendingApprovals],
    ['approval_oldest_age_seconds', 'Age of the oldest pending approval.', work.oldestApprovalSeconds],
    ['effects_unknown', 'Effects whose outcome a person must record.', work.unknownEffects],
    ['handoffs_open', 'Conversations that staff have.', work.openHandoffs],
    ['steps_stranded', 'Steps whose version or node no live worker has.', work.strandedSteps],
    [
      'breaker_open',
      'Whether a circuit breaker is open or half-open.',
      breakers.map(({ name, state }) => [{ name }, state === 'closed' ? 0 : 1]),
    ],
    [
      'steps_held',
      'Steps that are due and have no job yet: behind a backlog, a pause or a missing version.',
      (await readQueueFacts(runtime)).map(({ agent, version, held }) => [{ agent, version }, held]),
    ],
    ['semaphore_held', 'Slots in use.', semaphores.map(({ name, held }) => [{ name }, held])],
    ['semaphore_waiting', 'Steps in line for a slot.', semaphores.map(({ name, waiting }) => [{ name }, waiting])],
  ];
}

async function fromQueues({ agents, queues }: Runtime): Promise<Reading[]> {
  const depths = await Promise.all(
    agents.all.map(async ({ name: agent, version }) => ({
      agent,
      version,
      ...(await queues.depth({ agent, version })),
    })),
  );
  const each = (valueOf: (queue: (typeof depths)[number]) => number): Sample[] =>
    depths.map((queue) => [{ agent: queue.agent, version: queue.version }, valueOf(queue)]);
  const secondsSince = (at: number | null): number => (at ? Math.max(Date.now() - at, 0) / 1000 : 0);
  return [
    ['queue_waiting_jobs', 'Jobs that no worker has taken.', each(({ waiting }) => waiting)],
    ['queue_active_jobs', 'Jobs that workers have.', each(({ active }) => active)],
    [
      'queue_oldest_age_seconds',
      'Age of the oldest job that no worker has taken.',
      each(({ oldestAt }) => secondsSince(oldestAt)),
    ],
  ];
}
