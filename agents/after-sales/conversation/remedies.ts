import type { Context } from 'holdpoint';
import type { Settings } from '../options.ts';
import { isOpen, refundHistory } from '../refund-history.ts';
import type { Replies } from '../replies/index.ts';
import { obstacleToExchange, obstacleToRefund } from '../rules.ts';
import { nameOf } from '../shop/shop.ts';
import type { ShopTools } from '../tools.ts';
import { orderOf } from './orders.ts';
import { ask, done, type Node, type State, type Update } from './state.ts';

/** Past the return window, a defect gets a repair, whichever remedy the customer asked for. */
export function needsRepair(state: State, { returnDays }: Settings): boolean {
  return state.request.defect && obstacleToRefund(orderOf(state), returnDays) === 'TOO_LATE';
}

export const offerRemedy =
  ({ returnDays, repliesIn }: Settings): Node =>
  (state) => {
    const say = repliesIn(state.language);
    const order = orderOf(state);
    const obstacle = obstacleToExchange(order, returnDays);
    if (obstacle) return done(state, say.sentence('cannotExchange', { order: nameOf(order), reason: obstacle }));
    return ask(state, { about: 'remedy', text: say.sentence('askRemedy', { order: nameOf(order) }) });
  };

export const requestExchange =
  (tools: ShopTools, { returnDays, repliesIn }: Settings): Node =>
  async (state, ctx) => {
    const say = repliesIn(state.language);
    const order = orderOf(state);
    const obstacle = await ctx.once(() => obstacleToExchange(order, returnDays));
    if (obstacle) return done(state, say.sentence('cannotExchange', { order: nameOf(order), reason: obstacle }));

    const isBeingRefunded = (await refundHistory(ctx)).some((refund) => isOpen(refund) && refund.orderId === order.id);
    if (isBeingRefunded) return done(state, say.sentence('withdrawBeforeExchange', { order: nameOf(order) }));
    if (state.request.certainty === 'inferred')
      return ask(state, { about: 'confirmation', text: say.sentence('confirmExchange', { order: nameOf(order) }) });
    return openTicketOnce('exchange', tools, say, state, ctx);
  };

export const requestRepair =
  (tools: ShopTools, { repliesIn }: Settings): Node =>
  (state, ctx) => {
    const say = repliesIn(state.language);
    const tooLate = say.refundStatus(nameOf(orderOf(state)), { stage: 'refused', obstacle: 'TOO_LATE' });
    if (state.request.certainty === 'inferred') {
      const text = say.sentence('confirmRepair', { order: nameOf(orderOf(state)) });
      return { ...ask(state, { about: 'confirmation', text }), sentences: [...state.sentences, tooLate] };
    }
    return openTicketOnce('repair', tools, say, { ...state, sentences: [...state.sentences, tooLate] }, ctx);
  };

async function openTicketOnce(
  kind: 'repair' | 'exchange',
  { openTicket }: ShopTools,
  say: Replies,
  state: State,
  ctx: Context,
): Promise<Update> {
  const orderId = orderOf(state).id;
  if (!openTicket) {
    const detail = `The customer asks for the ${kind} of order ${nameOf(orderOf(state))}.`;
    return { ...done(state), trouble: { reason: `${kind.toUpperCase()}_REQUESTED`, detail } };
  }
  const key = `${kind} ${orderId}`;
  const id = state.tickets[key] ?? (await ctx.call(openTicket, { kind, orderId, summary: state.request.words })).id;
  return {
    ...done(state, say.sentence(`${kind}Ticket`, { order: nameOf(orderOf(state)), ticket: id })),
    outcome: 'ticket_opened',
    tickets: { ...state.tickets, [key]: id },
  };
}
