import pTimeout from 'p-timeout';
import type { Channel } from '../runtime/notifications/channels.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Fence } from '../runtime/steps/claims.ts';
import { endAllLeases } from '../runtime/steps/recover-steps.ts';
import { Heartbeat } from './heartbeat.ts';
import { Chores, type Chore } from './maintenance/chore.ts';
import { oldDeliveriesChore } from './maintenance/delete-old-deliveries.ts';
import { WebhookSender } from './maintenance/deliver-webhooks.ts';
import { expiryChore } from './maintenance/drop-expired.ts';
import { treeCancelsChore } from './maintenance/finish-tree-cancels.ts';
import { schedulerChore } from './maintenance/fire-schedules.ts';
import { searchIndexChore } from './maintenance/index-runs.ts';
import { retentionChore } from './maintenance/prune-threads.ts';
import { recoverSteps } from './maintenance/recover-steps.ts';
import { startSealer } from './maintenance/seal-audit.ts';
import { sweeperChores } from './maintenance/sweeper.ts';
import { Claims } from './step/claim.ts';
import { Committer } from './step/committer.ts';
import { Consumer } from './step/consumer.ts';
import { groupedStatements } from './step/grouped-statements.ts';
import { Seats } from './step/seats.ts';
import { StepLoader } from './step/step-loader.ts';
import type { Supervisor } from './step/supervisor.ts';

/** On shutdown, how long steps may go on, and then how long the stopped ones have to be given back. */
const GRACE_MS = 20_000;
const GIVE_BACK_MS = 3000;

export interface WorkerSettings {
  concurrency: number;
  revision: string;
  /** How long a finished thread is kept. The default is for ever. */
  retentionMs?: number | undefined;
  channels?: readonly Channel[];
  /** Absent where Holdpoint does not own the process. */
  supervisor?: Supervisor | undefined;
}

export interface RunningWorker {
  /** What only a restart would mend. */
  breakdowns(): string[];
  overdueClaims: () => Fence[];
  close(): Promise<void>;
}

export async function startWorker(runtime: Runtime, settings: WorkerSettings): Promise<RunningWorker> {
  const { concurrency, revision, retentionMs } = settings;
  const { leaseMs } = runtime;
  const grouped = groupedStatements(runtime);
  const steps = new StepLoader(runtime);
  const worker = {
    ...runtime,
    revision,
    grouped,
    supervisor: settings.supervisor,
    claims: new Claims({ ...runtime, grouped }),
    seats: new Seats(concurrency),
    steps,
    committer: new Committer(runtime, steps),
  };
  const heartbeat = new Heartbeat(runtime);
  const sealer = await startSealer(runtime);
  const sender = new WebhookSender(runtime, settings.channels);
  runtime.stops.connect();
  await heartbeat.announce();
  if (!runtime.backend.relay) await recoverFromLastStart(runtime, heartbeat);

  const consumers = runtime.agents.all.map((agent) => new Consumer(worker, agent));
  const duties: Chore[] = [
    { name: 'renew leases', everyMs: leaseMs / 4, isVital: true, run: () => worker.claims.renew() },
    { name: 'announce', everyMs: leaseMs / 4, isVital: true, run: () => heartbeat.announce() },
    ...sweeperChores(runtime, heartbeat),
    treeCancelsChore(runtime),
    schedulerChore(runtime),
    sealer,
    searchIndexChore(runtime),
    sender.chore,
    oldDeliveriesChore(runtime),
    expiryChore(runtime),
    ...(retentionMs === undefined ? [] : [retentionChore(runtime, retentionMs)]),
  ];
  const chores = new Chores(duties, runtime);

  return {
    breakdowns: () => chores.breakdowns(),
    overdueClaims: () => worker.claims.overdue(),
    async close() {
      worker.claims.refuseNew();
      const drained = Promise.all(consumers.map((consumer) => consumer.close()));
      await pTimeout(drained, { milliseconds: GRACE_MS, message: false });
      worker.claims.stopAll();
      await pTimeout(drained, { milliseconds: GIVE_BACK_MS, message: false });
      await chores.stop();
      // Whatever this leaves unsealed, the next worker seals.
      await Promise.all([sender.close(), sealer.run().catch(() => {})]);
      // If the database is away, the entry ages out by itself.
      await heartbeat.retire().catch(() => {});
    },
  };
}

/** The embedded stack has one process, so every lease that it finds at its start is that of a process that has died. */
async function recoverFromLastStart(runtime: Runtime, heartbeat: Heartbeat): Promise<void> {
  await runtime.writer.statement('upkeep', endAllLeases);
  for (let hasMore = true; hasMore;) hasMore = await recoverSteps(runtime, heartbeat, { isAlone: true });
}
