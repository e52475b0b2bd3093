// Judges from outside: by what the client did, what the HTTP API says, and what the shop's ledger holds.
import pLimit from 'p-limit';
import type { AuditView, RunView } from '../../../api/types.ts';
import type { Cluster } from './cluster.ts';
import type { Case } from './workload.ts';

/** Each lists the runs that broke the rule. */
export const NO_VIOLATIONS = {
  lost: [] as string[],
  stuck: [] as string[],
  paidTwice: [] as string[],
  paidWithoutApproval: [] as string[],
  approvedButUnpaid: [] as string[],
  outcomeDisagrees: [] as string[],
  /** A repeated submission made a second run. */
  acceptedTwice: [] as string[],
  /** A step was written to by an execution that no longer held it. */
  fenceCrossed: [] as string[],
};

export async function audit({ ask, shop }: Cluster, cases: Case[]) {
  const violations = structuredClone(NO_VIOLATIONS);
  const outcomes: Record<string, number> = {};
  const listed = new Set((await ask((api) => api.list<RunView>('/v1/runs'))).map(({ id }) => id));
  const payments = new Map<string, number[]>();
  for (const { orderId, amount } of shop.ledger.refunds)
    payments.set(orderId, [...(payments.get(orderId) ?? []), amount]);

  await pLimit(8).map(cases, async ({ runId, order, isApproved }) => {
    const paid = payments.get(order.id) ?? [];
    if (paid.length > 1) violations.paidTwice.push(runId);
    if (paid.length > 0 && !isApproved) violations.paidWithoutApproval.push(runId);
    if (isApproved && paid[0] !== order.total) violations.approvedButUnpaid.push(runId);
    if (!listed.delete(runId)) return void violations.lost.push(runId);

    const [run, trail] = await ask((api) => Promise.all([api.read(runId), api.audit(runId)]));
    const outcome = run.status === 'succeeded' ? (run.output.outcome as string) : run.status;
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    if (run.finishedAt === null) violations.stuck.push(`${runId} ${JSON.stringify(run.waitingFor)}`);
    else if (run.status !== 'succeeded' || (outcome === 'refunded') !== paid.length > 0)
      violations.outcomeDisagrees.push(`${runId} ${run.error?.code ?? outcome}`);
    violations.fenceCrossed.push(...crossings(trail).map((what) => `${runId} ${what}`));
  });
  violations.acceptedTwice.push(...listed);
  return { violations, outcomes };
}

/** A step commits once and is silent afterwards, asks for its approval once, and starts each attempt of a call once. */
export function crossings(trail: AuditView[]): string[] {
  const committed = new Set<string | null>();
  const seen = new Set<string>();
  return trail.flatMap(({ stepId, action, detail }) => {
    if (committed.has(stepId)) return [`${action} after the step's commit`];
    if (action === 'step.succeeded') committed.add(stepId);
    if (action !== 'tool.started' && action !== 'approval.requested') return [];
    const act = JSON.stringify([stepId, action, detail.attempt]);
    const isRepeat = seen.has(act);
    seen.add(act);
    return isRepeat ? [`${action} twice`] : [];
  });
}
