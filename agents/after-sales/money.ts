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

/** A currency's code begins with its country's, except for those that several countries share, such as EUR and XOF. */
function homeLocaleOf(currency: string): string | undefined {
  return /^(?:EU|X)/.test(currency) ? undefined : new Intl.Locale(`und-${currency.slice(0, 2)}`).maximize().baseName;
}

/** What people write for a currency, in English, Chinese and its own country: "brl", "r$", "reais". In lower case. */
export function marksOf(currency: string): string[] {
  const marks = ['en', 'zh', homeLocaleOf(currency) ?? 'en'].flatMap((locale) =>
    (['symbol', 'narrowSymbol', 'name'] as const).flatMap((currencyDisplay) => {
      const format = formatOf(currency, { currencyDisplay, maximumFractionDigits: 0 }, locale);
      return [1, 2, 10].flatMap((count) => format.formatToParts(count).filter(({ type }) => type === 'currency'));
    }),
  );
  const written = [currency, ...marks.map(({ value }) => value)].map(plainMark);
  // People shorten "Mexican pesos" to "pesos".
  return [...new Set([...written, ...written.flatMap((mark) => mark.match(/\p{L}{4,}|(?<= )\p{L}+$/gu) ?? [])])];
}

const plainMark = (mark: string): string =>
  mark
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\p{Cf}|\.\p{Cf}*$/gu, '');

/** Whether a code, a symbol or a name can mean this currency: "¥" can mean CNY or JPY, but never USD. */
export const canMean = (written: string, currency: string): boolean => marksOf(currency).includes(plainMark(written));

/**
 * Settles a sum such as "1.200", given as 1200 with its separator, once the price of the order is known. It is in doubt
 * where the currency has thousandths, or where its own country writes decimals with that separator.
 */
export function settleThousands(amount: number, separator: string, price: Money): { amount: number; isGuess: boolean } {
  const decimals = decimalsOf(price.currency);
  const home = homeLocaleOf(price.currency);
  const isPoint = home !== undefined && (0.5).toLocaleString(home, { numberingSystem: 'latn' }).includes(separator);
  if (decimals === 0 || (decimals < 3 && !isPoint)) return { amount, isGuess: false };
  const isFraction = (decimals >= 3 && isPoint) || Math.abs(amount) * 10 ** decimals > price.amount;
  return { amount: isFraction ? amount / 1000 : amount, isGuess: true };
}
