import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { spawnHoldpoint } from '../../support/holdpoint-process.ts';
import { postgresFolder } from '../../support/servers.ts';
import type { Cluster } from './cluster.ts';
import type { Workload } from './workload.ts';

const approved = { intent: 'approve', intentAfterRestore: 'approve' } as const;

/** The clients' own runs are wherever they happen to be. These are sure to wait in the backup, and be paid after it. */
const IN_THE_BACKUP: Parameters<Workload['open']>[0] = [
  { ...approved, agent: 'refund', stop: 'approval', isPartial: false },
  { ...approved, agent: 'refund', stop: 'approval', isPartial: true },
  { ...approved, agent: 'refund', stop: 'approval', intentAfterRestore: 'reject' },
  { agent: 'refund', stop: 'approval', isPartial: true, intent: 'lower', intentAfterRestore: 'lower further' },
  { ...approved, agent: 'payout', stop: 'approval', isWire: true },
  { ...approved, agent: 'delegate', stop: 'input', isWire: true },
  { ...approved, agent: 'delegate', stop: 'input', isWire: false },
  // This one is paid only after the restore.
  { ...approved, agent: 'payout', stop: 'approval', isWire: true, intent: 'reject' },
];

/** And these to be paid without the backup knowing of them. */
const AFTER_THE_BACKUP: Parameters<Workload['open']>[0] = [
  { ...approved, agent: 'refund', isPartial: true },
  { ...approved, agent: 'refund', intent: 'lower' },
  { ...approved, agent: 'payout', isWire: true },
  { ...approved, agent: 'delegate', isWire: false },
];

/** Backs up the live database, lets runs go on and pay, and then goes back to the backup. Redis is left as it is. */
export async function restoreBackup(cluster: Cluster, workload: Workload) {
  const folder = await mkdtemp(join(tmpdir(), 'holdpoint-backup-'));
  const backup = join(folder, 'backup');
  const { url } = cluster.postgres;
  try {
    const waiting = await workload.open(IN_THE_BACKUP);
    const backupAt = Date.now();
    await postgresTool('pg_dump', '--format=custom', '--compress=0', '--no-sync', `--file=${backup}`, url);
    await Promise.all([...waiting.map((each) => workload.attend(each)), workload.open(AFTER_THE_BACKUP)]);

    const reopen = await cluster.closeForRestore(backupAt);
    const seeThroughAgain = workload.rewindTo(backupAt);
    await replaceDatabase(url, backup);
    const { exited, output } = spawnHoldpoint(['restored'], cluster.env);
    if ((await exited).code !== 0) throw new Error(`holdpoint restored failed: ${output.stderr}`);
    await reopen();
    // A lost run has the same keys, but only the same code gives it the same arguments. So no deploy comes before this.
    await seeThroughAgain();
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function replaceDatabase(url: string, backup: string) {
  const other = new URL('/template1', url).href;
  await postgresTool('dropdb', '--force', `--maintenance-db=${other}`, new URL(url).pathname.slice(1));
  await postgresTool('pg_restore', '--create', '--exit-on-error', '--jobs=2', `--dbname=${other}`, backup);
  // A dump holds no statistics, and without them the planner would read whole tables.
  await postgresTool('psql', '--no-psqlrc', '--command=ANALYZE', url);
}

const postgresTool = (name: string, ...args: string[]) => promisify(execFile)(join(postgresFolder(), name), args);
