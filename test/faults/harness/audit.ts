// Judges from outside: by what the clients and approvers did, what the HTTP API says, and what the shop's ledger holds.
import { isDeepStrictEqual } from 'node:util';
import type { RefundRequest } from 'holdpoint/agents';
import pLimit from 'p-limit';
import type { AuditView, RunView, Verification } from '../../../api/types.ts';
import { approversNeeded, type Case } from './cases.ts';
import type { Cluster } from './cluster.ts';
import { RETURN_AGENTS } from './returns/agents.ts';

/** Each lists the orders that broke the rule. */
export const NO_VIOLATIONS = {
  lost: [] as string[],
  stuck: [] as string[],
  paidTwice: [] as string[],
  /** Nobody signed exactly what was paid. */
  paidWithoutApproval: [] as string[],
  /** Fewer people signed what was paid than the request needed before any edit. */
  tooFewApprovers: [] as string[],
  forbiddenEditAccepted: [] as string[],
  approvedButUnpaid: [] as string[],
  outcomeDisagrees: [] as string[],
  /** A person was asked what became of an effect, though no worker or shop had failed while it was under way. */
  leftToPerson: [] as string[],
  /** An answer, a `once` or a read went to a request that was not its own. */
  wrongValue: [] as string[],
  /** A question that had its answer was asked again. */
  askedTwice: [] as string[],
  /** A repeated submission made a second run. */
  acceptedTwice: [] as string[],
  /** A step was written to by an execution that no longer held it. */
  fenceCrossed: [] as string[],
  chainBroken: [] as string[],
};

/** How often the arguments of one call may change before its run fails. */
const MAX_REVISIONS = 3;

export async function audit({ ask, paymentsFor, deploys }: Cluster, cases: Case[]) {
  const violations = structuredClone(NO_VIOLATIONS);
  const outcomes: Record<string, number> = {};
  const totals = { editedAndPaid: 0, askedAfresh: 0 };
  const runs = await ask((api) => api.list<RunView>('/v1/runs'));
  const listed = new Set(runs.filter(({ agent }) => !RETURN_AGENTS.includes(agent)).map(({ id }) => id));

  await pLimit(8).map(cases, async (each) => {
    const report = (rule: keyof typeof violations, ...details: string[]) =>
      void violations[rule].push([each.order.id, each.agent, ...details].join(' '));
    const payments = paymentsFor(each.order.id);
    const [paid] = payments;
    if (payments.length > 1) report('paidTwice');
    const signers = paid && signersOf(paid, each);
    if (signers === 0) report('paidWithoutApproval', JSON.stringify(paid));
    if (signers && signers < approversNeeded(each)) report('tooFewApprovers');
    if (each.needlessQuestion) report('leftToPerson', each.needlessQuestion);
    if (each.isForbiddenEditAccepted) report('forbiddenEditAccepted');
    if (new Set(each.answered).size < each.answered.length) report('askedTwice', ...each.answered);

    /** The run that pays, which for a `delegate` is its child. */
    async function read(runId: string): Promise<{ run: RunView; trail: AuditView[] } | undefined> {
      if (!listed.delete(runId)) return report('lost', runId);
      const [run, trail] = await ask((api) => Promise.all([api.read(runId), api.audit(runId)]));
      for (const what of crossings(trail)) report('fenceCrossed', what);
      return run.output.childId ? read(run.output.childId as string) : { run, trail };
    }
    // A wire that was paid and then lost by a restore is not submitted again, so it has no run.
    const found = each.run && (await read(each.run.id));
    if (!found) return;
    const { run, trail } = found;
    const outcome = run.error?.code ?? (run.status === 'succeeded' ? (run.output.outcome as string) : run.status);
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    if (paid && count(trail, 'approval.edited') > 0) totals.editedAndPaid++;
    if (count(trail, 'approval.requested') > 1) totals.askedAfresh++;
    if (run.finishedAt === null) return report('stuck', JSON.stringify([run.waitingFor, trail.at(-1)]));

    const isMismatch = outcome === 'REPLAY_MISMATCH' && mayMismatch(each, run, trail, deploys);
    if (each.isApproved && !paid && !each.isNeverSent && !isMismatch) report('approvedButUnpaid', outcome);
    const isTrue =
      each.agent === 'refund' ? tellsOfRefund(each, run, paid) : tellsOfPayout(run, paid !== undefined, isMismatch);
    if (!isTrue)
      report('outcomeDisagrees', `paid ${paid?.amount}`, JSON.stringify([run.error, run.output, run.effects]));
    for (const [topic, value] of (run.output.given ?? []) as [string, unknown][])
      if (!String(value).startsWith(`${topic}: `)) report('wrongValue', `${topic} got ${String(value)}`);
  });
  violations.acceptedTwice.push(...listed);

  const { fault, verified } = await ask((api) => api.get<Verification>('/v1/audit/verification'));
  if (fault) violations.chainBroken.push(fault.message);
  return { violations, outcomes, ...totals, recordsVerified: verified };
}

const count = (trail: AuditView[], action: string) => trail.filter((record) => record.action === action).length;

/** The most people who signed exactly this on any one approval. */
function signersOf({ key: _key, ...paid }: RefundRequest & { key: string }, { signatures }: Case) {
  const exact = signatures.filter(({ args }) => isDeepStrictEqual(args, paid));
  const people = (id: string) => new Set(exact.filter(({ approvalId }) => approvalId === id).map(({ by }) => by));
  return Math.max(0, ...exact.map(({ approvalId }) => people(approvalId).size));
}

function tellsOfRefund({ isRewound, order }: Case, { status, output }: RunView, paid: RefundRequest | undefined) {
  if (status !== 'succeeded') return false;
  if (output.outcome === 'refunded') return paid && (output.payment as RefundRequest).amount === paid.amount;
  // Taken back to before it looked at the order, a run finds its own refund there, and says so.
  if (output.obstacle === 'FULLY_REFUNDED') return isRewound && paid?.amount === order.total;
  return !paid;
}

function tellsOfPayout({ status, output, effects }: RunView, isPaid: boolean, isMismatch: boolean) {
  if (effects.some((effect) => effect.status === 'succeeded') !== isPaid) return false;
  return isMismatch || (status === 'succeeded' && (output.outcome === 'paid') === isPaid);
}

/** Only a deploy that changed a sum may fail a run: after it was sent, or once too often as old and new workers took turns. */
function mayMismatch({ isRepriced }: Case, run: RunView, trail: AuditView[], deploys: Cluster['deploys']) {
  const [createdAt, finishedAt] = [Date.parse(run.createdAt), Date.parse(run.finishedAt ?? '')];
  if (!isRepriced || !deploys.some(({ from, to }) => createdAt <= to && from <= finishedAt)) return false;
  return count(trail, 'tool.started') > 0 || count(trail, 'tool.revised') >= MAX_REVISIONS;
}

/**
 * A step commits once and is silent afterwards, starts each attempt of a call once, and asks for its approval once for
 * each set of arguments.
 */
export function crossings(trail: AuditView[]): string[] {
  const committed = new Set<string | null>();
  const seen = new Set<string>();
  return trail.flatMap(({ stepId, action, detail }) => {
    const actOf = (name: string, attempt?: unknown) => JSON.stringify([stepId, name, attempt]);
    if (committed.has(stepId)) return [`${action} after the step's commit`];
    if (action === 'step.succeeded') committed.add(stepId);
    if (action === 'tool.revised') seen.delete(actOf('approval.requested'));
    if (action !== 'tool.started' && action !== 'approval.requested') return [];
    const act = actOf(action, detail.attempt);
    const isRepeat = seen.has(act);
    seen.add(act);
    return isRepeat ? [`${action} twice`] : [];
  });
}
