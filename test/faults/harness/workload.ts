// The clients. Each sees one case through: it submits the run, answers its questions and has its approval decided.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { RunView } from '../../../api/types.ts';
import { hasStatus, unlessDone } from '../rig/member.ts';
import { decide, enrolApprovers } from './approvers.ts';
import { type Case, drawCase, type Request, submissionOf } from './cases.ts';
import type { Ask, Cluster, Era } from './cluster.ts';
import { diceOf } from './dice.ts';

export const CLIENTS = 40;
/** For a run that waits for staff or for a retry, of which `?wait` does not tell. */
const POLL_MS = 200;

/** Where a client leaves its case: when it has ended, or as soon as it waits for that. */
export type Stop = 'end' | 'input' | 'approval';

export type Workload = Awaited<ReturnType<typeof openWorkload>>;

export async function openWorkload(cluster: Cluster, seed: number, patienceMs: number) {
  const approvers = await enrolApprovers(cluster.ask);
  /** By order. */
  const cases = new Map<string, Case>();
  const attended = new Map<Case, Promise<void>>();

  function newCase(fixed?: Partial<Request>) {
    const order = cluster.orders[cases.size];
    if (!order) throw new Error('The orders ran out before the faults did.');
    const drawn = drawCase(order, diceOf(seed, order.id), fixed);
    cases.set(order.id, drawn);
    return drawn;
  }

  function attend(each: Case, stop: Stop = 'end') {
    const done = cluster
      .acrossRestores((era) => submitAndFollow(era, each, stop))
      .finally(() => {
        each.leftAt = Date.now();
        attended.delete(each);
      });
    attended.set(each, done);
    return done;
  }

  async function submitAndFollow({ ask, hasLost }: Era, each: Case, stop: Stop) {
    const { run, order } = each;
    if (run && hasLost(run.acceptedAt) && !(await find(ask, run.id)))
      Object.assign(each, { run: undefined, isApproved: false, isResubmitted: true });
    if (!each.run) {
      // Holdpoint knows nothing of a run that the backup never saw, and no key would stop a second wire.
      if (each.isWire && cluster.paymentsFor(order.id).length > 0) return;
      const { id } = await ask((api) => api.submit(submissionOf(each), { 'idempotency-key': order.id }));
      each.run = { id, acceptedAt: Date.now() };
    }
    await follow(ask, each, each.run.id, stop);
  }

  /** It gives up on a run that is gone or does not move, which the audit then reports. */
  async function follow(ask: Ask, each: Case, runId: string, stop: Stop): Promise<void> {
    if (each.intent === 'ignore') return;
    for (const deadline = performance.now() + patienceMs; performance.now() < deadline;) {
      const run = await find(ask, runId, '?wait=5');
      if (!run) return;
      if (run.finishedAt) return run.output.childId ? follow(ask, each, run.output.childId as string, stop) : undefined;
      const wait = run.status === 'waiting' ? run.waitingFor[0] : undefined;
      if (wait?.kind === stop) return;
      const question = run.interrupts.find(({ id }) => id === wait?.id);
      if (question) await answer(ask, each, runId, question);
      else if (wait?.kind === 'approval') await decide(ask, approvers, each, wait.id!);
      else await sleep(POLL_MS);
    }
  }

  return {
    cases,
    newCase,
    attend,

    /** Opens these cases beside the clients' own, and takes each as far as its stop. */
    open: (requests: (Partial<Request> & { stop?: Stop })[]) =>
      Promise.all(
        requests.map(async ({ stop, ...fixed }) => {
          const opened = newCase(fixed);
          await attend(opened, stop);
          return opened;
        }),
      ),

    /** Notes which cases a restore takes back, and returns a function that sees them all through again. */
    rewindTo(backupAt: number) {
      const underWay = [...attended.values()];
      const left = [...cases.values()].filter((each) => !attended.has(each) && (each.leftAt ?? 0) >= backupAt);
      for (const each of [...attended.keys(), ...left]) Object.assign(each, { isRewound: true, answered: [] });
      return () => Promise.all([...underWay, pLimit(CLIENTS).map(left, (each) => attend(each))]);
    },
  };
}

function find(ask: Ask, runId: string, query = '') {
  return ask((api) => api.get<RunView>(`/v1/runs/${runId}${query}`)).catch((error: unknown) => {
    if (!hasStatus(error, '404')) throw error;
  });
}

/** The answer names its topic and its order, so that the audit can tell where it belongs. */
async function answer(ask: Ask, each: Case, runId: string, { id, value }: RunView['interrupts'][number]) {
  const [topic = ''] = String(value).split(':');
  const body = { interruptId: id, value: `${topic}: ${each.order.id}` };
  await ask((api) => api.post(`/v1/runs/${runId}/resume`, body)).then(() => each.answered.push(topic), unlessDone);
}
