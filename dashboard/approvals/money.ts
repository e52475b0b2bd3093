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
 * shown as money only if the tool's own summary names the same sum.
 */
export function moneyOf({ args, summary }: { args: unknown; summary: string | null }): Money | undefined {
  const sum = sumIn(args);
  if (!sum || !summary) return undefined;
  const [, ...afterEach] = summary.split(formatMoney(sum, 'en'));
  return afterEach.some((rest) => !/^[.,]?\d/.test(rest)) ? sum : undefined;
}
