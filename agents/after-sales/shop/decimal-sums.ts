// Shopify and Medusa write sums in major units, such as 19.99. Ours are integers in the smallest unit.
import { decimalsOf, type Money } from '../money.ts';

/** More than any currency has, and few enough to drop the noise of a binary fraction. */
const DECIMALS_READ = 6;

/** Moves the point in the text, since 19.99 * 100 is not 1999. The result has a fraction if the shop kept part of a cent. */
export function fromDecimal(sum: string | number, currency: string): number {
  const text = typeof sum === 'string' ? sum : sum.toFixed(DECIMALS_READ);
  return Number(`${text}e${decimalsOf(currency)}`);
}

export function toDecimal({ amount, currency }: Money): string {
  return (amount / 10 ** decimalsOf(currency)).toFixed(decimalsOf(currency));
}

export const sumOf = (amounts: number[]): number => amounts.reduce((sum, amount) => sum + amount, 0);
