import { z } from 'holdpoint';
import { jsonApi, segment } from '../../json-api.ts';
import { misconfigured } from './faults.ts';
import { Order, Refund, type Shop, type ShopRead } from './shop.ts';

export interface HttpShopOptions {
  url: string;
  /** Sent as a bearer token. */
  token?: string;
}

/** Many shops keep an order's number as an integer. */
const ShopOrder = Order.extend({ number: z.union([z.string(), z.int().transform(String)]).nullish() });
const OrderList = z.object({ data: z.array(ShopOrder) });
const Ticket = z.object({ id: z.string() });
const DENIED = [401, 403];

/** An order system that serves the HTTP API described in docs/after-sales.md. */
export function httpShop({ url, token }: HttpShopOptions): Shop {
  // An unset variable in a config must stop the start, not the first refund.
  const api = jsonApi({ name: 'shop', code: 'SHOP', url: url || '', token });

  async function find<T>(path: string, schema: z.ZodType<T>, call: ShopRead): Promise<T | null> {
    const answer = await api.send(path, call);
    if (DENIED.includes(answer.status)) throw misconfigured(api.describe(answer), 'Check its token.');
    return answer.status === 404 ? null : api.parse(answer, schema);
  }

  return {
    getOrder: (orderId, call) => find(`/orders/${segment(orderId)}`, ShopOrder, call),
    listOrders: async (customerId, call) =>
      (await find(`/customers/${segment(customerId)}/orders`, OrderList, call))?.data ?? [],
    refund: (request, call) => api.post('/refunds', request, Refund, call),
    getRefund: (refundId, call) => find(`/refunds/${segment(refundId)}`, Refund, call),
    openTicket: (request, call) => api.post('/tickets', request, Ticket, call),
  };
}
