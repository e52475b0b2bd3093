// Judges the returns by the bank's books, and by what the desk remembers having done.
import { isDeepStrictEqual } from 'node:util';
import type { Payment } from 'holdpoint/client';
import pLimit from 'p-limit';
import type { RunView } from '../../../../api/types.ts';
import type { Cluster } from '../cluster.ts';
import { ALLOWANCE, RETURN_AGENTS } from './agents.ts';
import { isCredited, type Return } from './desk.ts';

export const NO_RETURN_VIOLATIONS = {
  /** It ended wrongly or not at all, heard its event other than once, or left a child running. */
  wrongEnding: [] as string[],
  /** A hold, its undo or a credit is missing, came twice, or came out of order. */
  wrongBookings: [] as string[],
  /** A group was credited more than the allowance's total with nobody's signature. */
  allowanceExceeded: [] as string[],
  /** A line that only the ledger has, or only the bank. */
  ledgerDisagrees: [] as string[],
};

export async function auditReturns({ ask, bank }: Cluster, returns: Return[]) {
  const violations = structuredClone(NO_RETURN_VIOLATIONS);
  const books = [...bank.entries.values()];
  const booksOf = (orderId: string) => books.filter((entry) => entry.orderId === orderId);
  const unsigned = new Map<string, number>();

  await pLimit(8).map(returns, async (each) => {
    const { orderId, group, fate } = each;
    const ending = await ask(async (api) => {
      const runs = await api.list<RunView>(`/v1/runs?metadata.orderId=${encodeURIComponent(orderId)}`);
      const { id, status, undo, output } = await api.read(runs[0]!.id);
      const children = (await api.list<RunView>(`/v1/runs?parentId=${id}`)).map((child) => child.status);
      return { runs: runs.length, status, undo: undo?.status, children, heard: output.heard };
    });
    if (!isDeepStrictEqual(ending, endingOf(each)))
      violations.wrongEnding.push(`${orderId} ${fate} ${JSON.stringify(ending)}`);

    const booked = booksOf(orderId).map(({ tool, amount }) => `${tool} ${amount}`);
    const expected = ['hold 1', 'hold 2', ...(isCredited(each) ? ['credit 100'] : ['release 2', 'release 1'])];
    if (!isDeepStrictEqual(booked, expected)) violations.wrongBookings.push(`${orderId} ${fate} ${booked.join()}`);
    for (const { tool, amount } of each.isSigned ? [] : booksOf(orderId))
      if (tool === 'credit') unsigned.set(group, (unsigned.get(group) ?? 0) + amount);
  });
  for (const [group, sum] of unsigned)
    if (sum > ALLOWANCE.total.USD) violations.allowanceExceeded.push(`${group} ${sum}`);

  const isUndone = ({ tool, orderId }: (typeof books)[number]) =>
    tool === 'hold' && booksOf(orderId).some((entry) => entry.tool === 'release');
  const ofBank = new Set(
    books.map((entry) => [entry.key, entry.tool, entry.amount, isUndone(entry) ? 'undone' : 'paid'].join()),
  );
  const payments = (await ask((api) => api.list<Payment>('/v1/ledger'))).filter(({ agent }) =>
    RETURN_AGENTS.includes(agent),
  );
  for (const { idempotencyKey, tool, amount, status } of payments) {
    const line = [idempotencyKey, tool, amount, status].join();
    if (!ofBank.delete(line)) violations.ledgerDisagrees.push(`ledger: ${line}`);
  }
  violations.ledgerDisagrees.push(...[...ofBank].map((line) => `bank: ${line}`));

  const count = (holds: (payment: Payment) => boolean) => payments.filter(holds).length;
  return {
    violations,
    count: returns.length,
    ledgerLines: payments.length,
    byAllowance: count(({ byAllowance }) => byAllowance),
    signed: count(({ approvedBy }) => approvedBy.length > 0),
    undone: count(({ status }) => status === 'undone'),
  };
}

function endingOf(each: Return) {
  const heard = [each.orderId, null];
  if (isCredited(each)) return { runs: 1, status: 'succeeded', undo: undefined, children: ['succeeded'], heard };
  const undone = { runs: 1, status: each.fate === 'damaged' ? 'failed' : 'cancelled', undo: 'done' };
  return each.fate === 'cancel at child'
    ? { ...undone, children: ['cancelled'], heard }
    : { ...undone, children: [], heard: [] };
}
