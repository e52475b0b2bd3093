import { type Context, ToolError } from 'holdpoint';
import { settleThousands } from '../money.ts';
import type { Settings } from '../options.ts';
import { ordersLike, ordersWithItemIn } from '../reader/order-hints.ts';
import type { Replies } from '../replies/index.ts';
import { nameOf, type Order } from '../shop/shop.ts';
import { shorten } from '../shorten.ts';
import type { ShopTools } from '../tools.ts';
import { ask, done, moveOn, type Node, type State, type Update } from './state.ts';

const MAX_CHOICES = 8;
const ITEMS_LENGTH = 60;

/** Loads the order that the customer named, now or earlier. Failing that, it offers their orders to choose from. */
export const findOrder =
  ({ getOrder, listOrders }: ShopTools, { repliesIn }: Settings): Node =>
  async (state: State, ctx: Context) => {
    const { orderId, candidateIds, namedOrder, shopFailure } = state;
    if (namedOrder?.id === orderId) return withOrder(state, namedOrder);
    if (shopFailure) throw new ToolError(shopFailure.code, shopFailure.message);
    const found = orderId && (await ctx.call(getOrder, { orderId }));
    if (found) return withOrder(state, found);

    const orders = state.otherOrders ?? (await ctx.call(listOrders, {}));
    const listed = orders.find(({ id }) => id === orderId);
    if (listed) return withOrder(state, listed);

    const likely = [
      orders.filter(({ id }) => candidateIds.includes(id)),
      ordersLike(orderId ?? '', orders),
      ordersWithItemIn(state.request.words, orders),
    ].find((some) => some.length > 0);
    const choices = (likely ?? orders).map((order) => ({
      id: order.id,
      label: `${nameOf(order)} (${shorten(order.items.map(({ name }) => name).join(', '), ITEMS_LENGTH)})`,
    }));
    const say = repliesIn(state.language);
    const notFound = orderId ? [say.sentence('orderNotFound', { order: orderId })] : [];
    return { ...askWhichOrder(state, say, choices), sentences: [...state.sentences, ...notFound] };
  };

function withOrder({ request }: State, order: Order): Update {
  const { amount, separator, nextOrderId, certainty } = request;
  if (amount === null || !separator || nextOrderId) return { order, orderId: order.id };
  const settled = settleThousands(amount, separator, { amount: order.total, currency: order.currency });
  return {
    order,
    orderId: order.id,
    request: {
      ...request,
      amount: settled.amount,
      separator: null,
      certainty: settled.isGuess ? 'inferred' : certainty,
    },
  };
}

/** Even a single choice is only a guess, so the customer is asked. */
export function askWhichOrder(state: State, say: Replies, choices: { id: string; label: string }[]): Update {
  const [only] = choices.length === 1 ? choices : [];
  const offered = choices.length > MAX_CHOICES ? [] : choices;
  const question = only
    ? { text: say.sentence('suggestOrder', { order: only.label }), suggestedOrderId: only.id }
    : { text: say.askOrder(offered.map(({ label }) => label)), offeredIds: offered.map(({ id }) => id) };
  return { ...ask(state, { about: 'order', ...question }), orderId: null };
}

export const tellOrderStatus =
  ({ repliesIn }: Settings): Node =>
  (state) => ({
    ...done(state, repliesIn(state.language).orderStatus(orderOf(state))),
    ...moveOn(state),
  });

export function orderOf({ order }: State): Order {
  if (!order) throw new Error('This node needs an order. Route through "find_order" first.');
  return order;
}
