import { randomUUID } from 'node:crypto';
import { clientOf } from '../support/client.ts';
import { ADMIN } from './server.ts';

interface Entity {
  id: string;
}

interface StoredOrder extends Entity {
  display_id: number;
  items: Entity[];
  fulfillments: Entity[];
  summary: { refunded_total: number };
  payment_collections: { payments: (Entity & { refunds: { amount: number }[] })[] }[];
}

interface Purchase {
  customerId?: string;
  currency?: string;
  price?: number;
  quantity?: number;
  /** The sums in which the price is paid. */
  payments?: number[];
}

export type Store = Awaited<ReturnType<typeof openStore>>;

/** What a shop's staff do in Medusa, over its admin API. Sums are in major units. */
export async function openStore(url: string) {
  const session = await clientOf(url).post<{ token: string }>('/auth/user/emailpass', ADMIN);
  const admin = clientOf(url, session.token);
  const create = async <Made = Entity>(path: string, body: object = {}) =>
    Object.values(await admin.post<Record<string, Made>>(`/admin/${path}`, body))[0]!;
  const read = async (id: string) =>
    (await admin.get<{ order: StoredOrder }>(`/admin/orders/${id}?fields=+fulfillments.id`)).order;

  const key = await create<{ token: string }>('api-keys', { title: 'Holdpoint', type: 'secret' });
  const location = await create('stock-locations', { name: 'Warehouse' });
  await create(`stock-locations/${location.id}/fulfillment-providers`, { add: ['manual_manual'] });
  const { fulfillment_sets: sets } = await create<{ fulfillment_sets: Entity[] }>(
    `stock-locations/${location.id}/fulfillment-sets?fields=fulfillment_sets.id`,
    { name: 'Post', type: 'shipping' },
  );
  const { service_zones: zones } = await create<{ service_zones: Entity[] }>(
    `fulfillment-sets/${sets[0]!.id}/service-zones`,
    { name: 'Everywhere' },
  );
  const shipping = await create('shipping-options', {
    name: 'Post',
    service_zone_id: zones[0]!.id,
    shipping_profile_id: (await create('shipping-profiles', { name: 'Parcels', type: 'parcels' })).id,
    provider_id: 'manual_manual',
    price_type: 'flat',
    type: { label: 'Post', code: 'post' },
    prices: [],
  });

  const newCustomer = async () => (await create('customers', { email: `${randomUUID()}@shop.example` })).id;
  /** A parcel holds one kettle. */
  const itemsOf = async (id: string) => (await read(id)).items.map((item) => ({ id: item.id, quantity: 1 }));
  const parcelOf = async (id: string) => `orders/${id}/fulfillments/${(await read(id)).fulfillments[0]!.id}`;

  return {
    token: key.token,
    newCustomer,
    /** A kettle, which is 100.00 dollars and paid unless the purchase says otherwise. */
    async sell({ customerId, currency = 'usd', price = 100, quantity = 1, payments = [price] }: Purchase = {}) {
      customerId ??= await newCustomer();
      const { id } = await create('draft-orders', {
        customer_id: customerId,
        region_id: (await create('regions', { name: currency, currency_code: currency })).id,
        items: [{ title: 'Kettle', unit_price: price, quantity }],
      });
      await create(`draft-orders/${id}/convert-to-order`);
      for (const amount of payments) {
        const collection = await create('payment-collections', { order_id: id, amount });
        await create(`payment-collections/${collection.id}/mark-as-paid`, { order_id: id });
      }
      return { id, customerId, displayId: (await read(id)).display_id };
    },
    pack: async (id: string) =>
      create(`orders/${id}/fulfillments`, {
        items: await itemsOf(id),
        location_id: location.id,
        shipping_option_id: shipping.id,
      }),
    ship: async (id: string) => create(`${await parcelOf(id)}/shipments`, { items: await itemsOf(id) }),
    deliver: async (id: string) => create(`${await parcelOf(id)}/mark-as-delivered`),
    cancel: (id: string) => create(`orders/${id}/cancel`),
    refund: async (id: string, amount: number) =>
      create(`payments/${(await read(id)).payment_collections[0]!.payments[0]!.id}/refund`, { amount }),
    /** The refunds of the order's payments, smallest first, and their total in the order's own accounts. */
    async books(id: string) {
      const { payment_collections: collections, summary } = await read(id);
      const refunds = collections.flatMap(({ payments }) => payments.flatMap((payment) => payment.refunds));
      return { refunds: refunds.map(({ amount }) => amount).toSorted((a, b) => a - b), total: summary.refunded_total };
    },
  };
}
