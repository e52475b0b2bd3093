import { code } from 'currency-codes';
import i18next from 'i18next';

export interface Money {
  /** In the currency's smallest unit. */
  amount: number;
  currency: string;
}

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
  ['second', 1000],
] as const;

const unitFor = (ms: number): (typeof UNITS)[number] | undefined => UNITS.find(([, size]) => Math.abs(ms) >= size);

export function formatNumber(value: number, options?: Intl.NumberFormatOptions): string {
  return value.toLocaleString(i18next.language, options);
}

/** By ISO 4217, which `Intl` does not follow. */
export function decimalsOf(currency: string): number {
  return code(currency)?.digits ?? 2;
}

export function formatMoney({ amount, currency }: Money, language = i18next.language): string {
  // Points and tokens have no ISO code, and so no known decimals.
  if (!code(currency)) return `${amount.toLocaleString(language)} ${currency}`;
  return (amount / 10 ** decimalsOf(currency)).toLocaleString(language, {
    style: 'currency',
    currency,
    minimumFractionDigits: decimalsOf(currency),
  });
}

/** One call can cost a fraction of a cent. */
export function formatCost(usd: number | null): string {
  if (usd === null) return i18next.t('common.noPrice');
  return formatNumber(usd, {
    style: 'currency',
    currency: 'USD',
    currencyDisplay: 'narrowSymbol',
    maximumFractionDigits: usd < 1 ? 5 : 2,
  });
}

export function formatDuration(ms: number): string {
  const [unit, size] = unitFor(ms) ?? ['millisecond', 1];
  return formatNumber(ms / size, {
    style: 'unit',
    unit,
    unitDisplay: 'narrow',
    maximumFractionDigits: size > 1 ? 1 : 0,
  });
}

export function formatRelative(ms: number): string {
  if (Math.abs(ms) < 60_000) return i18next.t(ms > 5000 ? 'common.soon' : 'common.justNow');
  const [unit, size] = unitFor(ms)!;
  return new Intl.RelativeTimeFormat(i18next.language).format(Math.round(ms / size), unit);
}

export function formatTime(at: string): string {
  return new Date(at).toLocaleString(i18next.language, { dateStyle: 'medium', timeStyle: 'medium' });
}

/** Ids begin with the time, so it is their ends that differ. */
export function shortId(id: string): string {
  return id.slice(-8);
}

/** "orderId" and "order_id" both read "Order id". */
export function humanize(name: string): string {
  const words = name.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replaceAll('_', ' ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}
