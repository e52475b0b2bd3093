// Fetches the orders that a message may name, so that it is read against real ids, numbers and currencies.
import { type Context, ToolError } from 'holdpoint';
import { readByRules } from '../reader/read-by-rules.ts';
import type { Intent, Situation } from '../reader/reading.ts';
import type { Order } from '../shop/shop.ts';
import type { ShopTools } from '../tools.ts';

/** These are answered without the shop, unless the message may name an order. */
const NEED_NO_ORDER: readonly Intent[] = ['transfer_human', 'refund_policy', 'refund_status'];

export interface LookUp {
  /** The order whose id the message gives outright. */
  named?: Order | undefined;
  /** All the customer's orders, where the message needed more than that. */
  listed?: Order[];
  /** Much can be done with the shop down, so it does not end the turn. */
  failure?: { code: string; message: string };
}

export async function lookUp(
  text: string,
  situation: Situation,
  { getOrder, listOrders }: ShopTools,
  ctx: Context,
): Promise<LookUp> {
  const { orderId, intents, isPlain, answer, courtesy } = readByRules(text, situation);
  const isOnlyAnswer = intents.includes('unknown') && (answer !== null || courtesy !== null);
  const needsNoOrder = isPlain && (isOnlyAnswer || intents.every((intent) => NEED_NO_ORDER.includes(intent)));
  if (needsNoOrder && !/[\p{Nd}#_-]/u.test(text)) return {};

  let named: Order | undefined;
  try {
    named = (orderId && (await ctx.call(getOrder, { orderId }))) || undefined;
    // Where orders have numbers, one order's id may be another's number.
    const isAlone = named && !named.number && text.includes(named.id) && !/[#＃]/.test(text);
    if (named && isAlone && !readByRules(text, { ...situation, orders: [named] }).isUnsure) return { named };
    return { named, listed: await ctx.call(listOrders, {}) };
  } catch (error) {
    if (error instanceof ToolError) return { named, failure: { code: error.code, message: error.message } };
    throw error;
  }
}

/** A shop may list only recent orders. */
export const ordersOf = ({ named, listed = [] }: LookUp): Order[] => (named ? [named, ...listed] : listed);
