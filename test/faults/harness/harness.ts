// Drives runs that pay through a cluster while faults strike it, lets it heal, and audits it.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { RunView } from '../../../api/types.ts';
import { audit } from './audit.ts';
import type { Request } from './cases.ts';
import { type Cluster, startCluster } from './cluster.ts';
import { diceOf } from './dice.ts';
import { canHideOutcome, type FaultName, FAULTS } from './faults.ts';
import { auditReturns } from './returns/audit.ts';
import { workReturns } from './returns/desk.ts';
import { settleUnknownEffects } from './staff.ts';
import { CLIENTS, openWorkload, type Workload } from './workload.ts';

/** How many faults may be under way at once. */
const OVERLAP = 2;
/** While the last faults wait for their moment, there must be runs to strike. These orders are for them. */
const spareOrders = (faults: number) => 5000 + 200 * faults;

export interface Plan {
  seed: number;
  /** At least this many: more are sent until the last fault has struck. */
  runs: number;
  faults: number;
  kinds?: FaultName[];
  /** What the clients' requests have in common. The rest is drawn. */
  fixed?: Partial<Request>;
  /** How long a run may make no progress before it counts as stuck. */
  patienceMs?: number;
  env?: Record<string, string>;
}

export async function runHarness({ env, ...plan }: Plan) {
  const { patienceMs = 90_000, kinds = Object.keys(FAULTS) as FaultName[] } = plan;
  const began = performance.now();
  const cluster = await startCluster(plan.runs + spareOrders(plan.faults), env);
  try {
    await cluster.up();
    const workload = await openWorkload(cluster, plan.seed, patienceMs);
    let isHealed = false;
    let isDriven = false;
    const returning = workReturns(cluster, patienceMs, () => !isDriven);
    const [struck, heldByRestore, returns] = await Promise.all([
      drive(cluster, workload, { ...plan, kinds }).then(async (counts) => {
        isDriven = true;
        await cluster.up();
        await returning;
        await heal(cluster, patienceMs);
        isHealed = true;
        return counts;
      }),
      settleUnknownEffects(cluster, workload, () => isHealed),
      returning,
    ]);
    const cases = [...workload.cases.values()];
    const findings = await audit(cluster, cases);
    await cluster.up();
    return {
      ...findings,
      returns: await auditReturns(cluster, returns),
      runs: cases.length,
      struck,
      unplannedExits: cluster.unplannedExits(),
      heldByRestore,
      submittedAgain: cases.filter(({ isResubmitted, run }) => isResubmitted && run).length,
      refundsSent: cluster.shop.requests.filter(({ route }) => route === 'POST /refunds').length,
      refundsPaid: cluster.shop.ledger.refunds.length,
      seconds: Math.round((performance.now() - began) / 1000),
    };
  } finally {
    await cluster.stop();
  }
}

async function drive(cluster: Cluster, workload: Workload, plan: Plan & { kinds: FaultName[] }) {
  const { seed, runs, faults, kinds } = plan;
  const { cases } = workload;
  const struck: Partial<Record<FaultName, number>> = {};
  const lastOn = new Map<unknown, Promise<void>>();
  let isStriking = true;

  async function client() {
    while (cases.size < runs || isStriking) await workload.attend(workload.newCase(plan.fixed));
  }

  /** Every kind has its turn before any has another, and the faults are spread evenly over the runs. */
  async function inject(index: number) {
    const name = diceOf(seed, `round ${Math.floor(index / kinds.length)}`).shuffle(kinds)[index % kinds.length]!;
    const { targets, strike } = FAULTS[name](cluster, diceOf(seed, `fault ${index}`), workload);
    const isDue = () => cases.size >= (index * runs) / faults;
    while (!isDue() && isStriking) await sleep(20);
    const done = Promise.all(targets.map(async (target) => lastOn.get(target))).then(async () => {
      const spell = { from: Date.now(), to: Infinity };
      if (canHideOutcome(name)) cluster.blindSpells.push(spell);
      await strike();
      spell.to = Date.now();
    });
    for (const target of targets) lastOn.set(target, done);
    await done;
    struck[name] = (struck[name] ?? 0) + 1;
  }

  const limit = pLimit(OVERLAP);
  const injected = limit.map(Array<number>(faults).keys(), inject).finally(() => (isStriking = false));
  await Promise.all([injected, ...Array.from({ length: CLIENTS }, client)]).finally(() => {
    limit.clearQueue();
    isStriking = false;
  });
  return struck;
}

/** Waits, and does nothing else, for as long as runs keep ending. */
async function heal({ ask }: Cluster, patienceMs: number) {
  const count = async (status: string) => (await ask((api) => api.list<RunView>(`/v1/runs?status=${status}`))).length;
  let fewest = Infinity;
  let emptyLooks = 0;
  // A run can slip between two lists as its status changes, so one empty look proves nothing.
  for (let deadline = Infinity; emptyLooks < 3 && performance.now() < deadline; await sleep(250)) {
    const open = (await count('queued')) + (await count('waiting')) + (await count('running'));
    emptyLooks = open === 0 ? emptyLooks + 1 : 0;
    if (open < fewest) [fewest, deadline] = [open, performance.now() + patienceMs];
  }
}
