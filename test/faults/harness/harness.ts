// Drives refund runs through a cluster while faults strike it, lets it heal, and audits it.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { RunView } from '../../../api/types.ts';
import { audit } from './audit.ts';
import { type Cluster, startCluster } from './cluster.ts';
import { diceOf } from './dice.ts';
import { type FaultName, FAULTS } from './faults.ts';
import { type Case, requestRefund } from './workload.ts';

const CLIENTS = 40;
/** How many faults may be under way at once. */
const OVERLAP = 2;
/** While the last faults wait for their moment, there must be runs to strike. These orders are for them. */
const SPARE_ORDERS = 5000;

export interface Plan {
  seed: number;
  /** At least this many: more are sent until the last fault has struck. */
  runs: number;
  faults: number;
  kinds?: FaultName[];
  /** How long a run may make no progress before it counts as stuck. */
  patienceMs?: number;
  env?: Record<string, string>;
}

export async function runHarness({ env, ...plan }: Plan) {
  const { patienceMs = 90_000, kinds = Object.keys(FAULTS) as FaultName[] } = plan;
  const began = performance.now();
  const cluster = await startCluster(plan.runs + SPARE_ORDERS, env);
  try {
    await cluster.up();
    const { cases, struck } = await drive(cluster, { ...plan, patienceMs, kinds });
    const kills = (struck['kill a worker'] ?? 0) + (struck['kill an API'] ?? 0);
    await cluster.up();
    await heal(cluster, patienceMs);
    const findings = await audit(cluster, cases);
    await cluster.up();
    return {
      ...findings,
      runs: cases.length,
      struck,
      unplannedExits: cluster.members.reduce((sum, { lives }) => sum + lives - 1, 0) - kills,
      refundsSent: cluster.shop.requests.filter(({ route }) => route === 'POST /refunds').length,
      refundsPaid: cluster.shop.ledger.refunds.length,
      seconds: Math.round((performance.now() - began) / 1000),
    };
  } finally {
    await cluster.stop();
  }
}

async function drive(cluster: Cluster, { seed, runs, faults, kinds, patienceMs }: Required<Omit<Plan, 'env'>>) {
  const cases: Case[] = [];
  const struck: Partial<Record<FaultName, number>> = {};
  const lastOn = new Map<unknown, Promise<void>>();
  let isStriking = true;
  let sent = 0;

  async function client() {
    while (sent < runs || isStriking) {
      const order = cluster.orders[sent++];
      if (!order) throw new Error('The orders ran out before the faults did.');
      cases.push(await requestRefund(cluster, order, diceOf(seed, order.id), patienceMs));
    }
  }

  /** Every kind has its turn before any has another, and the faults are spread evenly over the runs. */
  async function inject(index: number) {
    const name = diceOf(seed, `round ${Math.floor(index / kinds.length)}`).shuffle(kinds)[index % kinds.length]!;
    const { target, strike } = FAULTS[name](cluster, diceOf(seed, `fault ${index}`));
    const isDue = () => cases.length >= (index * runs) / faults;
    while (!isDue() && isStriking) await sleep(20);
    const done = (lastOn.get(target) ?? Promise.resolve()).then(strike);
    lastOn.set(target, done);
    await done;
    struck[name] = (struck[name] ?? 0) + 1;
  }

  const limit = pLimit(OVERLAP);
  const injected = limit.map(Array<number>(faults).keys(), inject).finally(() => (isStriking = false));
  await Promise.all([injected, ...Array.from({ length: CLIENTS }, client)]).finally(() => {
    limit.clearQueue();
    isStriking = false;
  });
  return { cases, struck };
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
