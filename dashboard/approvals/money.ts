import type { Approval } from '../../client/index.ts';
import { isPlainObject } from '../../graph/json.ts';
import { formatMoney, type Money } from '../ui/format.ts';

export function sumIn(args: unknown): Money | undefined {
  if (!isPlainObject(args)) return undefined;
  const { amount, currency } = args;
  const isSum = Number.isInteger(amount) && typeof currency === 'string' && /^[a-z]{3}$/i.test(currency);
  return isSum ? { amount: amount as number, currency } : undefined;
}

/**
 * An `amount` of 2000 could be cents or dollars, and a wrong guess would mislead the approver a hundredfold. So it is
 * taken for money only if the tool's `money`, or else its summary, names the same sum.
 */
export function moneyOf({ args, summary, money }: Pick<Approval, 'args' | 'summary' | 'money'>): Money | undefined {
  const sum = sumIn(args);
  if (money) return sum?.amount === money.amount && sum.currency.toUpperCase() === money.currency ? sum : undefined;
  if (!sum || !summary) return undefined;
  const [, ...afterEach] = summary.split(formatMoney(sum, 'en'));
  return afterEach.some((rest) => !/^[.,]?\d/.test(rest)) ? sum : undefined;
}

/** The sum that a request would move, whether or not its arguments show it. */
export function sumOf(approval: Approval): Money | undefined {
  return approval.money ?? moneyOf(approval);
}
