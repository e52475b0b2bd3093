import { code } from 'currency-codes';

/** An integer in the currency's smallest unit. */
export interface Money {
  amount: number;
  currency: string;
}

const formatOf = (currency: string, options?: Intl.NumberFormatOptions, language = 'en'): Intl.NumberFormat =>
  new Intl.NumberFormat(language, { style: 'currency', currency, ...options });

/** By ISO 4217. `Intl` knows only how many decimals people write, which for the forint is none of its two. */
export const decimalsOf = (currency: string): number => code(currency)?.digits ?? 2;

export function formatMoney({ amount, currency }: Money, language = 'en'): string {
  return formatOf(currency, { minimumFractionDigits: decimalsOf(currency) }, language).format(
    amount / 10 ** decimalsOf(currency),
  );
}

/** 12.5 dollars are 1250 cents. Null for a sum that the currency cannot express, such as 12.345 dollars. */
export function toSmallestUnit(written: number, currency: string): number | null {
  const fixed = written.toFixed(decimalsOf(currency));
  const amount = Number(fixed.replace('.', ''));
  return Number(fixed) === written && Number.isSafeInteger(amount) ? amount : null;
}

/** Whether a code or a symbol can mean this currency: "¥" can mean CNY or JPY, but never USD. */
export function canMean(written: string, currency: string): boolean {
  const parts = formatOf(currency, { currencyDisplay: 'narrowSymbol' }).formatToParts(0);
  const symbol = parts.find(({ type }) => type === 'currency')?.value;
  return [currency, symbol].includes(written.normalize('NFKC').toUpperCase());
}
