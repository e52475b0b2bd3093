import { isUnsettled, type Call } from '../../engine/journal.ts';
import type { Money } from '../../sdk/money.ts';
import type { InMemoryRun } from './run.ts';

export interface TestPayment extends Money {
  tool: string;
  status: 'paid' | 'refused' | 'unknown' | 'undone';
  idempotencyKey: string;
  runId: string;
  /** Those who were named as `by`. */
  approvedBy: string[];
  byAllowance: boolean;
}

function statusOf(run: InMemoryRun, call: Call): TestPayment['status'] {
  if (isUnsettled(call)) return 'unknown';
  if (call.status !== 'succeeded' || call.paid === 0) return 'refused';
  return run.isUndone(call) ? 'undone' : 'paid';
}

/** The calls that sent a sum, newest first. */
export function ledgerOf(runs: InMemoryRun[]): TestPayment[] {
  const sent = runs.flatMap((run) =>
    run.steps.flatMap(({ journal }) =>
      [...journal.calls.values()].flatMap((call) => {
        const { id, name, money, sentArgs, approval, byAllowance, firstAttemptAt } = call;
        if (!money || sentArgs === null) return [];
        const approvedBy = [...(journal.signing.get(approval?.id ?? '')?.signers ?? [])];
        const amount = call.paid ? call.paid * Math.sign(money.amount) : money.amount;
        const entry = { tool: name, ...money, amount, status: statusOf(run, call), idempotencyKey: id, runId: run.id };
        return { at: firstAttemptAt ?? 0, payment: { ...entry, approvedBy, byAllowance } };
      }),
    ),
  );
  return sent
    .toSorted((a, b) => a.at - b.at)
    .map(({ payment }) => payment)
    .toReversed();
}
