import { z } from 'holdpoint';
import { jsonApi, segment } from '../../json-api.ts';
import { Order, Refund, type Shop } from './shop.ts';

export interface HttpShopOptions {
  url: string;
  /** Sent as a bearer token. */
  token?: string;
}

/** Many shops keep an order's number as an integer. */
const ShopOrder = Order.extend({ number: z.union([z.string(), z.int().transform(String)]).nullish() });
const OrderList = z.object({ data: z.array(ShopOrder) });
const Ticket = z.object({ id: z.string() });

/** An order system that serves the HTTP API described in docs/after-sales.md. */
export function httpShop({ url, token }: HttpShopOptions): Shop {
  // An unset variable in a config must stop the start, not the first refund.
  const api = jsonApi({ name: 'shop', code: 'SHOP', url: url || '', token });
  return {
    getOrder: (orderId, call) => api.find(`/orders/${segment(orderId)}`, ShopOrder, call),
    listOrders: async (customerId, call) =>
      (await api.find(`/customers/${segment(customerId)}/orders`, OrderList, call))?.data ?? [],
    refund: (request, call) => api.post('/refunds', request, Refund, call),
    openTicket: (request, call) => api.post('/tickets', request, Ticket, call),
  };
}
