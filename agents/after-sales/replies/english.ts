import { formatMoney, type Money } from '../money.ts';
import type { RefundStatus } from '../refund-history.ts';
import type { Obstacle } from '../rules.ts';
import type { Order } from '../shop/shop.ts';

const money = (sum: Money): string => formatMoney(sum, 'en');

function because(obstacle: Obstacle, returnDays: number): string {
  return {
    NOT_FOUND: 'it is not on your account',
    FULLY_REFUNDED: 'it has already been refunded in full',
    CANCELLED: 'it was cancelled',
    IN_TRANSIT: 'it is on its way to you. Please ask again once it has arrived',
    NOT_DELIVERED: 'it has not been delivered yet',
    TOO_LATE: `it was delivered more than ${returnDays} days ago`,
    UNDATED: 'I have no record of when it was delivered',
    TOO_MUCH: 'the amount is more than what is left to refund',
    WRONG_CURRENCY: 'it was paid in another currency',
    SHOP_REFUSED: 'the payment system declined it',
  }[obstacle];
}

export const english = {
  askWish: 'I can check on an order, or help with a refund, an exchange or a faulty item. What would you like to do?',
  askOrder: (choices: string[]): string =>
    choices.length > 0 ? `Which order do you mean: ${choices.join('; ')}?` : 'What is the order number?',
  suggestOrder: (choice: string): string => `Do you mean order ${choice}?`,
  orderNotFound: (id: string): string => `I can't find order ${id} on your account.`,
  askAmount: (id: string, left: Money): string =>
    `I can't refund that amount. Order ${id} was paid in ${left.currency}, and up to ${money(left)} can be refunded. How much would you like back?`,
  askRemedy: (id: string): string => `I'm sorry about that. For order ${id}, would you like a refund or an exchange?`,
  confirmRefund: (id: string, sum: Money): string =>
    `Shall I request a refund of ${money(sum)} for order ${id}? Please answer yes or no, or name a smaller amount.`,
  confirmExchange: (id: string): string => `Shall I request an exchange for order ${id}?`,
  confirmWithdrawal: (id: string): string => `Shall I withdraw your refund request for order ${id}?`,
  tooLong: (limit: number): string =>
    `That message is too long for me to read. Please send it again in at most ${limit.toLocaleString('en')} characters.`,
  dropped: "All right, I won't do that.",
  courtesy: {
    thanks: "You're welcome.",
    farewell: 'Goodbye, and take care.',
    approval: 'I am here if you need anything else.',
  },

  orderStatus({ id, status, deliveredAt, refunded, currency }: Order): string {
    const state = {
      pending: 'has not been shipped yet',
      shipped: 'has been shipped and is on its way',
      delivered: deliveredAt ? `was delivered on ${deliveredAt.slice(0, 10)}` : 'was delivered',
      cancelled: 'was cancelled',
    }[status];
    return `Order ${id} ${state}.${refunded > 0 ? ` Refunds on it come to ${money({ amount: refunded, currency })}.` : ''}`;
  },
  policy: (returnDays: number): string =>
    `An order can be refunded before it ships, or within ${returnDays} days of delivery. A faulty item can be refunded or exchanged within those ${returnDays} days, and sent for repair after them. Our staff review every refund.`,

  capped: (left: Money): string => `The most that can be refunded is ${money(left)}.`,
  refundRequested: (id: string, sum: Money): string =>
    `I have requested a refund of ${money(sum)} for order ${id}. Our staff must approve it first, and I will post the result here.`,
  noRefund: (id: string | null): string => `I have no refund request from you${id ? ` for order ${id}` : ''}.`,
  tooLateToWithdraw: (id: string): string => `It is too late to withdraw the refund request for order ${id}.`,
  refundStatus(id: string, status: RefundStatus, returnDays: number): string {
    switch (status.stage) {
      case 'awaiting_approval':
        return `Your refund request for order ${id} is open, and nothing has been paid yet. It is paid once our staff have approved it.`;
      case 'paying':
        return `Your refund for order ${id} was approved, and we are waiting for the payment to be confirmed.`;
      case 'refunded':
        return `We have refunded ${money(status.paid)} for order ${id}.`;
      case 'refund_pending':
        return `Your refund of ${money(status.paid)} for order ${id} was approved and passed to the payment provider, which has not yet confirmed it.`;
      case 'rejected':
        return `Our staff rejected the refund request for order ${id}, so nothing was paid.`;
      case 'refused':
        return `I can't refund order ${id}, because ${because(status.obstacle, returnDays)}.`;
      case 'handed_off':
        return `The refund for order ${id} has not been paid. I have passed it to our staff to follow up.`;
      case 'withdrawn':
        return `The refund request for order ${id} is withdrawn, and nothing was paid.`;
      case 'failed':
        return `The refund request for order ${id} could not be processed, and nothing was paid. You can ask again.`;
    }
  },

  cannotExchange: (id: string, obstacle: Obstacle, returnDays: number): string =>
    `I can't exchange order ${id}, because ${because(obstacle, returnDays)}.`,
  withdrawBeforeExchange: (id: string): string =>
    `Order ${id} has an open refund request. To exchange it instead, ask me to withdraw the refund first.`,
  ticket: (kind: 'repair' | 'exchange', id: string, ticketId: string): string =>
    `Your ${kind} ticket for order ${id} is ${ticketId}. Our staff will follow it up.`,

  shopDown: "I can't reach our order system just now, so I could not do that. Please try again in a few minutes.",
  handedOff: 'I have passed this conversation to our staff, who will reply here.',
  unfinished: 'Sorry, I could not finish your request. Please ask me how it stands, or ask for a person.',
};
