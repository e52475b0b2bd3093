import { type ApprovalPolicy, defineTool, type Tool, type ToolContext, ToolError, z } from 'holdpoint';
import { formatMoney } from './money.ts';
import type { Settings } from './options.ts';
import { Payment } from './payment.ts';
import { obstacleToRefund, refundableAmount } from './rules.ts';
import { type Order, OrderId, Refund, RefundRequest, TicketRequest } from './shop/shop.ts';
import { translations } from './translations.ts';

const HOUR_MS = 3_600_000;
/** A customer who asked in time does not lose the refund because the approval took a few days. */
const APPROVAL_GRACE_DAYS = 7;

function defaultApproval(
  { amount, currency }: RefundRequest,
  twoApproversFrom: Settings['twoApproversFrom'],
): ApprovalPolicy<RefundRequest> {
  return {
    // With no threshold for a currency, nobody has said which of its sums are small.
    approvers: amount < (twoApproversFrom[currency] ?? 0) ? 1 : 2,
    remindMs: 24 * HOUR_MS,
    escalateMs: 48 * HOUR_MS,
    expiresMs: 72 * HOUR_MS,
    editable: (edited, requested) =>
      edited.orderId === requested.orderId &&
      edited.currency === requested.currency &&
      edited.amount <= requested.amount,
    editHint: 'You can lower the amount, but not raise it or change the order or the currency.',
  };
}

const breaker = { failures: 5, cooldownMs: 10_000 };
/** A customer is waiting for each read, within the conversation's 20 s. */
const READ_GUARDS = { timeoutMs: 3000, breaker };
const WRITE_GUARDS = { timeoutMs: 15_000, breaker };

const OrderQuery = z.object({ orderId: OrderId });
const RefundQuery = z.object({ refundId: z.string() });
const NoArguments = z.object({});
const NewTicket = TicketRequest.omit({ customerId: true });

/**
 * Every field is optional, since a person who records by hand that a refund happened may know no details.
 * Their form has no `partPaid`, since they lower the amount instead.
 */
const RecordedPayment = Payment.omit({ partPaid: true }).partial().loose().nullish();
const RecordedTicket = z.object({ id: z.string().describe("The ticket's id in the shop.") });

export interface ShopTools {
  getOrder: Tool<typeof OrderQuery, Order | null>;
  listOrders: Tool<typeof NoArguments, Order[]>;
  /** Null if the shop does not say how its refunds end. */
  getRefund: Tool<typeof RefundQuery, Omit<Refund, 'id'> | null>;
  issueRefund: Tool<typeof RefundRequest, z.infer<typeof RecordedPayment>>;
  /** How many people the policy asks for. */
  approversFor: (refund: RefundRequest) => number | undefined;
  /** Undefined for a shop that has no tickets. */
  openTicket: Tool<typeof NewTicket, { id: string }> | undefined;
}

/** No tool takes a customer as an argument. Each acts for the run's own user, and sees only that user's orders. */
export function shopTools(settings: Settings): ShopTools {
  const { shop, returnDays, returnFirst, twoApproversFrom, approval, allowance, guards } = settings;
  const lastDay = returnDays + (returnFirst?.withinDays ?? 0) + APPROVAL_GRACE_DAYS;

  async function ownOrder(orderId: string, ctx: ToolContext): Promise<Order | null> {
    const order = await shop.getOrder(orderId, ctx);
    return order?.customerId === customerOf(ctx) ? order : null;
  }

  async function ownOrders(ctx: ToolContext): Promise<Order[]> {
    const orders = await shop.listOrders(customerOf(ctx), ctx);
    return orders.filter(({ customerId }) => customerId === ctx.userId);
  }

  const reading = { ...READ_GUARDS, ...guards, translations };
  const writing = { ...WRITE_GUARDS, ...guards, translations, effect: 'idempotent' } as const;

  const listOrders = defineTool({
    ...reading,
    name: 'list_orders',
    description: "List the customer's orders.",
    input: NoArguments,
    run: (_args, ctx) => ownOrders(ctx),
  });

  const getOrder = defineTool({
    ...reading,
    name: 'get_order',
    description: "Look up one of the customer's orders.",
    input: OrderQuery,
    run: ({ orderId }, ctx) => ownOrder(orderId, ctx),
    backup: defineTool({
      ...reading,
      name: 'find_order_in_list',
      description: "Find an order in the customer's list, when it cannot be looked up.",
      input: OrderQuery,
      run: async ({ orderId }, ctx) => (await ownOrders(ctx)).find(({ id }) => id === orderId) ?? null,
    }),
  });

  const getRefund = defineTool({
    ...reading,
    name: 'get_refund',
    description: 'Ask how a refund stands.',
    input: RefundQuery,
    output: Refund.omit({ id: true }).nullable(),
    run: async ({ refundId }, ctx) => (await shop.getRefund?.(refundId, ctx)) ?? null,
  });

  const policyFor = (refund: RefundRequest): ApprovalPolicy<RefundRequest> => ({
    ...defaultApproval(refund, twoApproversFrom),
    ...(typeof approval === 'function' ? approval(refund) : approval),
  });

  const issueRefund = defineTool({
    ...writing,
    name: 'issue_refund',
    description: "Pay money back for an order. `amount` is in the currency's smallest unit.",
    input: RefundRequest,
    output: RecordedPayment,
    money: ({ amount, currency }) => ({ amount, currency }),
    approval: policyFor,
    allowance,
    describe: (refund) => `Refund ${formatMoney(refund)} for order ${refund.orderId}`,
    // Refunds of one order go one at a time, and each looks at the order afresh. So together they never exceed it.
    lock: ({ orderId }) => orderId,
    async check({ orderId, amount, currency }, ctx) {
      const order = await ownOrder(orderId, ctx);
      if (!order) throw new ToolError('NOT_FOUND', `This customer has no order ${orderId}.`);
      const obstacle = obstacleToRefund(order, lastDay);
      if (obstacle) throw new ToolError(obstacle, `Order ${orderId} can no longer be refunded.`);
      if (currency !== order.currency)
        throw new ToolError('WRONG_CURRENCY', `Order ${orderId} is in ${order.currency}.`);
      const left = refundableAmount(order);
      if (amount > left)
        throw new ToolError('TOO_MUCH', `Only ${formatMoney({ amount: left, currency })} is left to refund.`);
    },
    async run(refund, ctx) {
      const made = Refund.parse(await shop.refund(refund, ctx));
      // It is a refusal like any other, so it never stands in the ledger as paid.
      if (made.status === 'failed' && !made.partPaid) throw new ToolError('SHOP_REFUSED', `Refund ${made.id} failed.`);
      return { ...made, amount: refund.amount, currency: refund.currency };
    },
  });

  const fileTicket = shop.openTicket?.bind(shop);
  const openTicket =
    fileTicket &&
    defineTool({
      ...writing,
      name: 'open_ticket',
      description: "Open a ticket for the shop's staff.",
      input: NewTicket,
      output: RecordedTicket,
      run: (ticket, ctx) => fileTicket({ ...ticket, customerId: customerOf(ctx) }, ctx),
    });

  return {
    getOrder,
    listOrders,
    getRefund,
    issueRefund,
    openTicket,
    approversFor: (refund) => policyFor(refund).approvers,
  };
}

function customerOf({ userId }: ToolContext): string {
  if (userId === null) throw new ToolError('NO_CUSTOMER', "The run needs a userId: the shop's id for the customer.");
  return userId;
}
