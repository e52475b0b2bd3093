// Shopify remembers an idempotency key for a day, and only with the same input. The input of a second attempt would
// differ, since it is worked out from what is left to refund. So each send first looks for its key in the refunds' notes.
import { ToolError } from 'holdpoint';
import { unavailable } from '../../../json-api.ts';
import { toDecimal } from '../decimal-sums.ts';
import { doubtingResends } from '../faults.ts';
import { hasKey, refundNote } from '../refund-note.ts';
import type { Order, Refund, RefundRequest, Shop, ShopRead, ShopWrite } from '../shop.ts';
import { splitRefund } from '../split-refund.ts';
import { adminApi, type ShopifyOptions } from './admin-api.ts';
import { paymentsOf, toOrder, toRefund } from './orders.ts';
import * as queries from './queries.ts';

export type { ShopifyOptions };

/** The errors of `refundCreate` have no code. These are the words of those that say that another request has the key. */
const KEY_IN_USE = /in progress|concurrent|idempotency/i;

/** The orders and refunds of a Shopify store. */
export function shopify(options: ShopifyOptions): Shop {
  const ask = adminApi(options);

  async function getOrder(id: string, call: ShopRead): Promise<Order | null> {
    if (!isIdOf('Order', id)) return null;
    const { order } = await ask(queries.ORDER, { id }, queries.OrderData, call);
    if (!order) return null;
    const nodes = await allOf(
      order.lineItems,
      async (after) => (await ask(queries.MORE_ITEMS, { id, after }, queries.MoreItemsData, call)).order.lineItems,
    );
    return spelledAs(call.userId, toOrder({ ...order, lineItems: { ...order.lineItems, nodes } }));
  }

  async function listOrders(customerId: string, call: ShopRead): Promise<Order[]> {
    const id = customerIdOf(customerId);
    if (!isIdOf('Customer', id)) return [];
    const page = async (after: string | null): Promise<queries.Page<queries.ShopifyOrder> | undefined> =>
      (await ask(queries.CUSTOMER_ORDERS, { id, after }, queries.CustomerOrdersData, call)).customer?.orders;
    return (await allOf(await page(null), page)).map((order) => spelledAs(customerId, toOrder(order)));
  }

  async function getRefund(id: string, call: ShopRead): Promise<Refund | null> {
    if (!isIdOf('Refund', id)) return null;
    const { refund: found } = await ask(queries.REFUND, { id }, queries.RefundData, call);
    return found && toRefund(found);
  }

  async function refund(request: RefundRequest, call: ShopWrite): Promise<Refund> {
    const { orderId, currency, reason } = request;
    const key = call.idempotencyKey;
    const { order } = await ask(queries.BOOKS, { id: orderId }, queries.BooksData, call);
    if (!order) throw new ToolError('NOT_FOUND', `Shopify has no order ${orderId}.`);
    const earlier = order.refunds.find((each) => hasKey(each, key));
    if (earlier) return (await getRefund(earlier.id, call)) ?? { id: earlier.id, status: 'pending' };
    if (order.presentmentCurrencyCode !== currency)
      throw new ToolError('WRONG_CURRENCY', `Order ${orderId} was paid in ${order.presentmentCurrencyCode}.`);

    const transactions = splitRefund(request, paymentsOf(order.transactions)).map(({ payment, amount }) => ({
      orderId,
      kind: 'REFUND',
      parentId: payment.id,
      gateway: payment.gateway ?? 'manual',
      amount: toDecimal({ amount, currency }),
    }));
    const input = { orderId, currency, note: refundNote(reason, key), transactions };
    const { refundCreate } = await ask(queries.CREATE_REFUND, { input, key }, queries.CreateRefundData, call);
    if (refundCreate.refund) return toRefund(refundCreate.refund);
    const errors = refundCreate.userErrors.map(({ message }) => message).join(' ');
    if (!errors || KEY_IN_USE.test(errors)) throw unavailable('SHOP', `Shopify gave no refund. ${errors}`);
    throw new ToolError('SHOP_REFUSED', `Shopify refused: ${errors}`);
  }

  return {
    getOrder,
    listOrders,
    getRefund,
    refund: (request, call) => doubtingResends(call, () => refund(request, call)),
  };
}

/** Shopify answers any other text with an error, and not with "none". */
const isIdOf = (type: string, id: string): boolean => new RegExp(`^gid://shopify/${type}/\\d+$`).test(id);

/** A storefront knows a customer by the number alone. */
const customerIdOf = (userId: string): string => (/^\d+$/.test(userId) ? `gid://shopify/Customer/${userId}` : userId);

function spelledAs(userId: string | null | undefined, order: Order): Order {
  return userId && customerIdOf(userId) === order.customerId ? { ...order, customerId: userId } : order;
}

async function allOf<Node>(
  page: queries.Page<Node> | undefined,
  next: (after: string | null) => Promise<queries.Page<Node> | undefined>,
): Promise<Node[]> {
  if (!page?.pageInfo.hasNextPage) return page?.nodes ?? [];
  return [...page.nodes, ...(await allOf(await next(page.pageInfo.endCursor), next))];
}
