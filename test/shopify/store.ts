// The books of a stand-in Shopify store, shaped so that GraphQL's default resolvers can read them.
import { isDeepStrictEqual } from 'node:util';
import { getDirectiveValues, type GraphQLResolveInfo } from 'graphql';
import { daysAgo } from '../support/shop.ts';

export const ADA = 'gid://shopify/Customer/7';

export interface Purchase {
  customer?: string | null;
  currency?: string;
  /** Each as its gateway and sum, and its kind and status where it is not a successful sale. */
  payments?: [gateway: string, amount: string, kind?: string, status?: string][];
  items?: string[];
  /** Laid over a parcel that was delivered five days ago. */
  fulfillments?: object[];
  displayFulfillmentStatus?: string;
  cancelledAt?: string;
}

interface Transaction {
  id: string;
  kind: string;
  status: string;
  gateway: string;
  amountSet: ReturnType<typeof moneyBag>;
  parentTransaction: Transaction | null;
}

interface StoredOrder {
  id: string;
  customer: { id: string } | null;
  presentmentCurrencyCode: string;
  transactions: Transaction[];
}

interface RefundInput {
  orderId: string;
  currency?: string;
  note?: string;
  transactions: { orderId: string; parentId: string; kind: string; gateway: string; amount: string }[];
}

/** The store keeps its own books in Canadian dollars, at a rate that makes every such sum a wrong one. */
const moneyBag = (amount: string, currencyCode: string) => ({
  presentmentMoney: { amount, currencyCode },
  shopMoney: { amount: (Number(amount) * 3).toFixed(2), currencyCode: 'CAD' },
});
const amountOf = ({ amountSet }: Transaction) => Number(amountSet.presentmentMoney.amount);

const connection =
  <Node>(all: () => Node[]) =>
  ({ first, after, reverse }: { first?: number; after?: string | null; reverse?: boolean }) => {
    if (!first || first > 250) throw new Error('You must provide "first", of at most 250.');
    const ordered = reverse ? all().toReversed() : all();
    const [from, to] = [Number(after ?? 0), Number(after ?? 0) + first];
    return { nodes: ordered.slice(from, to), pageInfo: { hasNextPage: to < ordered.length, endCursor: String(to) } };
  };

const refused = (message: string) => ({ refund: null, userErrors: [{ field: null, message }] });

export function openStore() {
  let serial = 1000;
  const newId = (type: string) => `gid://shopify/${type}/${++serial}`;
  const orders: StoredOrder[] = [];
  const refunds: { id: string; orderId: string; note: string | null; parts: Transaction[] }[] = [];
  const keys = new Map<string, { input: RefundInput; result?: object }>();
  const gateways = {
    /** The status that a gateway gives a new refund, if not `SUCCESS`. */
    answers: {} as Record<string, string>,
    /** Runs once a refund has taken its key, and before it is made. */
    beforeRefund: async () => {},
  };

  const shown = ({ parts, ...refund }: (typeof refunds)[number]) => ({
    ...refund,
    transactions: connection(() => parts),
  });

  function newOrder({ customer = ADA, currency = 'USD', items = ['Kettle'], fulfillments = [{}], ...rest }: Purchase) {
    const { payments = [['shopify_payments', '100.0']], ...fields } = rest;
    const id = newId('Order');
    const parcel = { status: 'SUCCESS', requiresShipping: true, createdAt: daysAgo(9), deliveredAt: daysAgo(5) };
    const transactions = payments.map(([gateway, amount, kind = 'SALE', status = 'SUCCESS']): Transaction => {
      const amountSet = moneyBag(amount, currency);
      return { id: newId('OrderTransaction'), kind, status, gateway, amountSet, parentTransaction: null };
    });
    return {
      id,
      name: `#${1001 + orders.length}`,
      customer: customer ? { id: customer } : null,
      currencyCode: 'CAD',
      presentmentCurrencyCode: currency,
      displayFulfillmentStatus: fulfillments.length > 0 ? 'FULFILLED' : 'UNFULFILLED',
      fulfillments: fulfillments.map((changes) => ({ ...parcel, ...changes })),
      lineItems: connection(() => items.map((name) => ({ name, originalTotalSet: moneyBag('10.0', currency) }))),
      transactions,
      refunds: () => refunds.filter(({ orderId }) => orderId === id).map(shown),
      ...fields,
    };
  }

  function createRefund({ orderId, currency = 'CAD', note, transactions }: RefundInput) {
    const order = orders.find(({ id }) => id === orderId);
    if (!order) return refused('Order does not exist');
    if (currency !== order.presentmentCurrencyCode) return refused('Currency must be the presentment currency');
    const parts: Transaction[] = [];
    for (const { parentId, kind, gateway, amount } of transactions) {
      const parent = order.transactions.find(({ id }) => id === parentId);
      if (!parent || !['SALE', 'CAPTURE'].includes(parent.kind) || parent.gateway !== gateway || kind !== 'REFUND')
        return refused('Unable to find parent transaction');
      const spent = order.transactions
        .filter(
          ({ parentTransaction, status }) => parentTransaction === parent && !['FAILURE', 'ERROR'].includes(status),
        )
        .reduce((sum, each) => sum + amountOf(each), 0);
      if (spent + Number(amount) > amountOf(parent))
        return refused('Refund amount is greater than net payment received');
      const [id, status] = [newId('OrderTransaction'), gateways.answers[gateway] ?? 'SUCCESS'];
      parts.push({ id, kind, status, gateway, amountSet: moneyBag(amount, currency), parentTransaction: parent });
    }
    order.transactions.push(...parts);
    refunds.push({ id: newId('Refund'), orderId, note: note ?? null, parts });
    return { refund: shown(refunds.at(-1)!), userErrors: [] };
  }

  function checked(type: string, id: string) {
    if (!id.startsWith(`gid://shopify/${type}/`)) throw new Error(`Invalid global id '${id}'`);
    return id;
  }

  const root = {
    order: ({ id }: { id: string }) => orders.find((order) => order.id === checked('Order', id)),
    refund: ({ id }: { id: string }) => refunds.map(shown).find((refund) => refund.id === checked('Refund', id)),
    customer({ id }: { id: string }) {
      const own = orders.filter(({ customer }) => customer && customer.id === checked('Customer', id));
      return own.length > 0 ? { id, orders: connection(() => own) } : null;
    },
    async refundCreate({ input }: { input: RefundInput }, _context: unknown, info: GraphQLResolveInfo) {
      const directive = info.schema.getDirective('idempotent')!;
      const key = getDirectiveValues(directive, info.fieldNodes[0]!, info.variableValues)?.key;
      if (typeof key !== 'string') throw new Error('The @idempotent directive is required for this mutation.');
      const first = keys.get(key);
      if (first && !isDeepStrictEqual(first.input, input))
        return refused('The same idempotency key cannot be used with different operation parameters.');
      if (first) return first.result ?? refused('This request is currently in progress, please try again.');
      keys.set(key, { input });
      await gateways.beforeRefund();
      const result = createRefund(input);
      keys.set(key, { input, result });
      return result;
    },
  };

  return {
    root,
    gateways,
    refunds,
    forgetKeys: () => keys.clear(),
    /** Ada's kettle for $100.00, delivered five days ago, unless the purchase says otherwise. Returns the order's id. */
    sell: (purchase: Purchase = {}) => orders[orders.push(newOrder(purchase)) - 1]!.id,
    /** Staff refund part of an order's first payment. */
    refundByHand(orderId: string, amount: string) {
      const { transactions, presentmentCurrencyCode: currency } = root.order({ id: orderId })!;
      const { id: parentId, gateway } = transactions[0]!;
      createRefund({ orderId, currency, transactions: [{ orderId, parentId, gateway, kind: 'REFUND', amount }] });
    },
    /** Every refund's transactions, as "gateway sum currency". */
    refunded: () =>
      refunds.flatMap(({ parts }) =>
        parts.map(
          ({ gateway, amountSet: { presentmentMoney: sum } }) => `${gateway} ${sum.amount} ${sum.currencyCode}`,
        ),
      ),
  };
}
