import type { Cluster } from './cluster.ts';
import type { Dice } from './dice.ts';
import type { Workload } from './workload.ts';

/** Replaces the workers one at a time, so that two releases of a node's code run side by side. */
export async function deployChangedCode(cluster: Cluster, workload: Workload, dice: Dice) {
  // The clients' own runs are wherever they happen to be. These are sure to begin on the old code and end on the new.
  const waiting = await workload.open([
    { agent: 'payout', intent: 'approve', stop: 'input' },
    { agent: 'payout', intent: 'approve', stop: 'approval', isRepriced: false },
    { agent: 'payout', intent: 'approve', stop: 'approval', isRepriced: true, isWire: false },
    { agent: 'delegate', intent: 'approve', stop: 'approval', isRepriced: true, isWire: true },
  ]);
  const deploy = { from: Date.now(), to: Infinity };
  const release = cluster.deploys.push(deploy);
  for (const worker of dice.shuffle(cluster.workers)) {
    await cluster.takeDown(worker, dice.pick(['SIGTERM', 'SIGKILL'] as const));
    worker.env.RELEASE = String(release);
    await worker.up();
  }
  deploy.to = Date.now();
  await Promise.all(waiting.map((each) => workload.attend(each)));
}
