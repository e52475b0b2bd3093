/** Our sums are in ISO 4217's smallest units. Stripe's are not always: see https://docs.stripe.com/currencies. */
import { ToolError } from 'holdpoint';
import { decimalsOf, formatMoney, type Money } from '../money.ts';

interface Unit {
  decimals: number;
  /** Stripe takes only multiples of this. */
  step: number;
}

const WHOLE = 'BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF'.split(' ');
/** These have lost their decimals, and Stripe still counts them. */
const WHOLE_IN_HUNDREDTHS = ['ISK', 'UGX'];
const THOUSANDTHS = ['BHD', 'JOD', 'KWD', 'OMR', 'TND'];

function unitOf(currency: string): Unit {
  if (WHOLE.includes(currency)) return { decimals: 0, step: 1 };
  if (WHOLE_IN_HUNDREDTHS.includes(currency)) return { decimals: 2, step: 100 };
  if (THOUSANDTHS.includes(currency)) return { decimals: 3, step: 10 };
  if (decimalsOf(currency) === 2) return { decimals: 2, step: 1 };
  throw new ToolError('AMOUNT_NOT_PAYABLE', `The unit in which Stripe counts ${currency} is not known.`);
}

/** Refuses a sum that Stripe cannot be told exactly. */
export function toStripeAmount(money: Money): number {
  const { decimals, step } = unitOf(money.currency);
  const amount = shifted(money.amount, decimals - decimalsOf(money.currency));
  if (Number.isSafeInteger(amount) && amount % step === 0) return amount;
  const rule = `It pays ${money.currency} in steps of ${step / 10 ** decimals}.`;
  throw new ToolError('AMOUNT_NOT_PAYABLE', `Stripe cannot refund exactly ${formatMoney(money)}. ${rule}`);
}

/** What Stripe has refunded, in our unit. A króna of which a part has been refunded cannot be refunded whole, so it counts. */
export function fromStripeAmount(refunded: number, currency: string): number {
  return refunded && Math.ceil(shifted(refunded, decimalsOf(currency) - unitOf(currency).decimals));
}

/** Divides where it could multiply by 0.01, which is not exact. */
function shifted(amount: number, places: number): number {
  return places < 0 ? amount / 10 ** -places : amount * 10 ** places;
}
