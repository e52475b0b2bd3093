import type { Context } from 'holdpoint';
import type { Settings } from '../options.ts';
import { sameId } from '../refund-history.ts';
import type { Replies } from '../replies/index.ts';
import type { Order } from '../shop/shop.ts';
import { shorten } from '../shorten.ts';
import type { ShopTools } from '../tools.ts';
import { ask, done, moveOn, type Node, type State, type Update } from './state.ts';

const MAX_CHOICES = 8;
const ITEMS_LENGTH = 60;

/** Loads the order that the customer named, now or earlier. Failing that, it offers their orders to choose from. */
export const findOrder =
  ({ getOrder, listOrders }: ShopTools, { repliesIn }: Settings): Node =>
  async (state: State, ctx: Context) => {
    const { orderId } = state;
    const found = orderId && (await ctx.call(getOrder, { orderId }));
    if (found) return { order: found, orderId: found.id };

    const orders = await ctx.call(listOrders, {});
    const listed = orders.find(({ id }) => sameId(id, orderId));
    if (listed) return { order: listed, orderId: listed.id };

    const words = state.request.words.toLowerCase();
    const mentioned = orders.filter(({ items }) => items.some(({ name }) => words.includes(name.toLowerCase())));
    const choices = (mentioned.length > 0 ? mentioned : orders).map(({ id, items }) => ({
      id,
      label: `${id} (${shorten(items.map(({ name }) => name).join(', '), ITEMS_LENGTH)})`,
    }));
    const say = repliesIn(state.language);
    const sentences = orderId
      ? [...state.sentences, say.sentence('orderNotFound', { order: orderId })]
      : state.sentences;
    return { ...askWhichOrder(state, say, choices), sentences };
  };

/** Even a single choice is only a guess, so the customer is asked. */
export function askWhichOrder(state: State, say: Replies, choices: { id: string; label: string }[]): Update {
  const [only] = choices.length === 1 ? choices : [];
  const labels = choices.length > MAX_CHOICES ? [] : choices.map(({ label }) => label);
  const question = only
    ? { text: say.sentence('suggestOrder', { order: only.label }), suggestedOrderId: only.id }
    : { text: say.askOrder(labels) };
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
