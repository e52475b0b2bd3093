import type { Context } from 'holdpoint';
import type { Settings } from '../options.ts';
import { isOpen, refundHistory, sameId } from '../refund-history.ts';
import { obstacleToExchange, obstacleToRefund } from '../rules.ts';
import type { ShopTools } from '../tools.ts';
import { orderOf } from './orders.ts';
import { ask, done, type Node, replies, type State, type Update } from './state.ts';

/** Past the return window, a defect gets a repair, whichever remedy the customer asked for. */
export function needsRepair(state: State, { returnDays }: Settings): boolean {
  return state.request.defect && obstacleToRefund(orderOf(state), returnDays) === 'TOO_LATE';
}

export const offerRemedy =
  ({ returnDays }: Settings): Node =>
  (state) => {
    const order = orderOf(state);
    const obstacle = obstacleToExchange(order, returnDays);
    if (obstacle) return done(state, replies(state).cannotExchange(order.id, obstacle, returnDays));
    return ask(state, { about: 'remedy', text: replies(state).askRemedy(order.id) });
  };

export const requestExchange =
  (tools: ShopTools, { returnDays }: Settings): Node =>
  async (state, ctx) => {
    const say = replies(state);
    const order = orderOf(state);
    const obstacle = await ctx.once(() => obstacleToExchange(order, returnDays));
    if (obstacle) return done(state, say.cannotExchange(order.id, obstacle, returnDays));

    const isBeingRefunded = (await refundHistory(ctx)).some(
      (refund) => isOpen(refund) && sameId(refund.orderId, order.id),
    );
    if (isBeingRefunded) return done(state, say.withdrawBeforeExchange(order.id));
    if (state.request.certainty === 'inferred')
      return ask(state, { about: 'confirmation', text: say.confirmExchange(order.id) });
    return openTicketOnce('exchange', tools, state, ctx);
  };

export const requestRepair =
  (tools: ShopTools, { returnDays }: Settings): Node =>
  (state, ctx) => {
    const tooLate = replies(state).refundStatus(
      orderOf(state).id,
      { stage: 'refused', obstacle: 'TOO_LATE' },
      returnDays,
    );
    return openTicketOnce('repair', tools, { ...state, sentences: [...state.sentences, tooLate] }, ctx);
  };

async function openTicketOnce(
  kind: 'repair' | 'exchange',
  { openTicket }: ShopTools,
  state: State,
  ctx: Context,
): Promise<Update> {
  const orderId = orderOf(state).id;
  const key = `${kind} ${orderId}`;
  const id = state.tickets[key] ?? (await ctx.call(openTicket, { kind, orderId, summary: state.request.words })).id;
  return {
    ...done(state, replies(state).ticket(kind, orderId, id)),
    outcome: 'ticket_opened',
    tickets: { ...state.tickets, [key]: id },
  };
}
