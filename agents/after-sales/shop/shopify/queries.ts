// What is asked of Shopify, each query beside the shape of its answer. Every sum is in the currency in which the
// customer paid. The page sizes keep each query below Shopify's limit of 1,000 points.
import { z } from 'holdpoint';

const Sum = z.object({
  presentmentMoney: z.object({ amount: z.string().regex(/^-?\d+(\.\d+)?$/), currencyCode: z.string() }),
});
export type Sum = z.infer<typeof Sum>;
const SUM = '{ presentmentMoney { amount currencyCode } }';

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}
const PageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });
const pageOf = <Node>(node: z.ZodType<Node>): z.ZodType<Page<Node>> =>
  z.object({ nodes: z.array(node), pageInfo: PageInfo });
const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';

const Transaction = z.object({
  id: z.string(),
  kind: z.string(),
  status: z.string(),
  gateway: z.string().nullable(),
  amountSet: Sum,
  parentTransaction: z.object({ id: z.string() }).nullable(),
});
export type Transaction = z.infer<typeof Transaction>;
const TRANSACTION = `{ id kind status gateway amountSet ${SUM} parentTransaction { id } }`;

const Items = pageOf(z.object({ name: z.string(), originalTotalSet: Sum }));
const ITEMS = `{ nodes { name originalTotalSet ${SUM} } ${PAGE_INFO} }`;

const ShopifyOrder = z.object({
  id: z.string(),
  name: z.string(),
  customer: z.object({ id: z.string() }).nullable(),
  cancelledAt: z.string().nullable(),
  presentmentCurrencyCode: z.string(),
  displayFulfillmentStatus: z.string(),
  fulfillments: z.array(
    z.object({
      status: z.string(),
      displayStatus: z.string().nullable(),
      requiresShipping: z.boolean(),
      createdAt: z.string(),
      deliveredAt: z.string().nullable(),
    }),
  ),
  transactions: z.array(Transaction),
  lineItems: Items,
});
export type ShopifyOrder = z.infer<typeof ShopifyOrder>;
const ORDER_FIELDS = `id name customer { id } cancelledAt presentmentCurrencyCode displayFulfillmentStatus
  fulfillments { status displayStatus requiresShipping createdAt deliveredAt }
  transactions ${TRANSACTION}`;

export const ORDER = `query Order($id: ID!) { order(id: $id) { ${ORDER_FIELDS} lineItems(first: 50) ${ITEMS} } }`;
export const OrderData = z.object({ order: ShopifyOrder.nullable() });

export const MORE_ITEMS = `query MoreItems($id: ID!, $after: String) {
  order(id: $id) { lineItems(first: 250, after: $after) ${ITEMS} }
}`;
export const MoreItemsData = z.object({ order: z.object({ lineItems: Items }) });

/** A list only offers orders to choose from, for which the first items of each are enough. */
export const CUSTOMER_ORDERS = `query CustomerOrders($id: ID!, $after: String) {
  customer(id: $id) {
    orders(first: 25, after: $after, sortKey: CREATED_AT, reverse: true) {
      nodes { ${ORDER_FIELDS} lineItems(first: 5) ${ITEMS} } ${PAGE_INFO}
    }
  }
}`;
export const CustomerOrdersData = z.object({ customer: z.object({ orders: pageOf(ShopifyOrder) }).nullable() });

const ShopifyRefund = z.object({
  id: z.string(),
  transactions: z.object({ nodes: z.array(z.object({ status: z.string(), amountSet: Sum })) }),
});
export type ShopifyRefund = z.infer<typeof ShopifyRefund>;
/** One page holds them all: a refund has one for each payment, and Shopify allows an order 100 transactions. */
const REFUND_FIELDS = `{ id transactions(first: 100) { nodes { status amountSet ${SUM} } } }`;

export const REFUND = `query Refund($id: ID!) { refund(id: $id) ${REFUND_FIELDS} }`;
export const RefundData = z.object({ refund: ShopifyRefund.nullable() });

export const BOOKS = `query Books($id: ID!) {
  order(id: $id) { presentmentCurrencyCode transactions ${TRANSACTION} refunds { id note } }
}`;
export const BooksData = z.object({
  order: ShopifyOrder.pick({ presentmentCurrencyCode: true, transactions: true })
    .extend({ refunds: z.array(z.object({ id: z.string(), note: z.string().nullable() })) })
    .nullable(),
});

export const CREATE_REFUND = `mutation CreateRefund($input: RefundInput!, $key: String!) {
  refundCreate(input: $input) @idempotent(key: $key) { refund ${REFUND_FIELDS} userErrors { message } }
}`;
export const CreateRefundData = z.object({
  refundCreate: z.object({ refund: ShopifyRefund.nullable(), userErrors: z.array(z.object({ message: z.string() })) }),
});
