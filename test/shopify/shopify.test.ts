import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { parse, validate } from 'graphql';
import { afterSales, type Shop, shopify } from 'holdpoint/agents';
import { testKit } from 'holdpoint/testing';
import * as queries from '../../agents/after-sales/shop/shopify/queries.ts';
import { postedTo } from '../agents/after-sales/desk.ts';
import {
  answer,
  APP,
  failure,
  lost,
  RULES,
  schema,
  startShopify,
  type TestShopify,
  throttled,
  TOKEN,
} from './server.ts';
import { ADA, type Purchase } from './store.ts';

const UNKNOWN = { code: 'SHOP_UNAVAILABLE', transient: true };
const MISCONFIGURED = { code: 'SHOP_MISCONFIGURED', transient: false };
const SPLIT: Purchase = {
  payments: [
    ['gift_card', '30.0'],
    ['shopify_payments', '70.0', 'AUTHORIZATION'],
    ['shopify_payments', '70.0', 'CAPTURE', 'FAILURE'],
    ['shopify_payments', '70.0', 'CAPTURE'],
  ],
};

let store: TestShopify;
let shop: Shop;

beforeEach(async () => {
  store = await startShopify();
  shop = shopify({ url: `${store.url}/`, token: TOKEN });
});
afterEach(() => {
  jest.restoreAllMocks();
  store.close();
});

const read = { signal: new AbortController().signal };
let keys = 0;
/** One refund, as a function that makes its next attempt. */
function refundOf(orderId: string, amount: number, more = {}) {
  const call = { ...read, idempotencyKey: `key-${++keys}`, attempt: 0 };
  const request = { orderId, amount, currency: 'USD', reason: 'Too "small" }', ...more };
  return () => shop.refund(request, { ...call, attempt: ++call.attempt });
}

test.each(Object.entries(queries).filter(([, value]) => typeof value === 'string'))(
  "%s is valid in Shopify's schema, and uses nothing deprecated",
  (_name, query) => expect(validate(schema, parse(query as string), RULES)).toEqual([]),
);

test("takes a message to a refund, follows it, and calls the order by the customer's name for it", async () => {
  store.sell();
  store.sell(SPLIT);
  store.gateways.answers.shopify_payments = 'PENDING';
  const kit = testKit(afterSales({ shop }));
  const say = (message: string) => kit.run({ userId: '7', threadKey: 'chat', message });
  expect((await say('Where is my refund for order #1002?')).reply).toMatch(/no refund request .* order #1002\.$/);
  const chat = await say('Please refund $50 of order #1002.');
  await kit.runs.find(({ agent }) => agent === 'refund')!.approve();
  expect(store.refunded()).toEqual(['gift_card 30.00 USD', 'shopify_payments 20.00 USD']);

  const { id, parts } = store.refunds[0]!;
  parts[1]!.status = 'SUCCESS';
  await kit.sendEvent({ name: 'refund.updated', key: id });
  expect(postedTo(chat)).toEqual([
    expect.stringMatching(/not yet confirmed/),
    'We have refunded $50.00 for order #1002.',
  ]);
  expect(JSON.stringify(chat.thread.state.messages)).not.toContain('gid:');
});

describe('orders', () => {
  test("reads an order in the customer's currency, not the store's", async () => {
    const deliveredAt = '2026-03-04T05:06:07.000Z';
    const id = store.sell({ currency: 'EUR', payments: [['paypal', '19.99']], fulfillments: [{ deliveredAt }] });
    store.refundByHand(id, '0.29');
    expect(await shop.getOrder(id, read)).toEqual({
      id,
      number: '#1001',
      customerId: ADA,
      status: 'delivered',
      deliveredAt,
      currency: 'EUR',
      total: 1999,
      refunded: 29,
      items: [{ name: 'Kettle', price: 1000 }],
    });
  });

  test.each<[string, string, Purchase]>([
    ['has no parcel', 'pending', { fulfillments: [] }],
    ['has only a cancelled parcel', 'pending', { fulfillments: [{ status: 'CANCELLED' }] }],
    ['has one parcel still on its way', 'shipped', { fulfillments: [{}, { deliveredAt: null }] }],
    ['has items left to send', 'shipped', { displayFulfillmentStatus: 'PARTIALLY_FULFILLED' }],
    ['was picked up', 'delivered', { fulfillments: [{ deliveredAt: null, displayStatus: 'PICKED_UP' }] }],
    ['is a download', 'delivered', { fulfillments: [{ deliveredAt: null, requiresShipping: false }] }],
    ['was cancelled', 'cancelled', { cancelledAt: '2026-03-04T05:06:07Z' }],
  ])('takes an order that %s for %s', async (_name, status, purchase) => {
    const deliveredAt = status === 'delivered' ? expect.any(String) : null;
    expect(await shop.getOrder(store.sell(purchase), read)).toMatchObject({ status, deliveredAt });
  });

  test('counts as paid only the money that was taken and kept', async () => {
    const cash: Purchase = {
      payments: [
        ['cash', '50.0'],
        ['cash', '7.5', 'CHANGE'],
      ],
    };
    expect(await shop.getOrder(store.sell(SPLIT), read)).toMatchObject({ total: 10_000 });
    expect(await shop.getOrder(store.sell(cash), read)).toMatchObject({ total: 4250 });
  });

  test("pages through a customer's orders, newest first, and through an order's items", async () => {
    const items = Array.from({ length: 310 }, (_, index) => `Item ${index}`);
    const ids = Array.from({ length: 60 }, () => store.sell({ items }));
    store.sell({ customer: 'gid://shopify/Customer/8' });
    expect((await shop.listOrders(ADA, read)).map(({ id }) => id)).toEqual(ids.toReversed());
    expect((await shop.getOrder(ids[0]!, read))?.items.map(({ name }) => name)).toEqual(items);
  });

  test("knows a customer by the bare number too, and gives a guest's order to nobody", async () => {
    const [own, guests] = [store.sell(), store.sell({ customer: null })];
    expect(await shop.listOrders('7', read)).toMatchObject([{ id: own, customerId: '7' }]);
    expect(await shop.getOrder(own, { ...read, userId: '7' })).toMatchObject({ customerId: '7' });
    expect(await shop.getOrder(own, { ...read, userId: '8' })).toMatchObject({ customerId: ADA });
    expect(await shop.getOrder(guests, { ...read, userId: '7' })).toMatchObject({ customerId: '' });
  });

  test.each(['gid://shopify/Order/1', 'gid://shopify/Customer/1', '#1001', '") { id } }', ''])(
    'finds nothing for the id "%s"',
    async (id) => {
      store.sell();
      const found = [shop.getOrder(id, read), shop.listOrders(id, read), shop.getRefund!(id, read)];
      expect(await Promise.all(found)).toEqual([null, [], null]);
    },
  );
});

describe('refunds', () => {
  test.each([
    ['USD', 1999, '19.99'],
    ['JPY', 99, '99'],
    ['KWD', 5124, '5.124'],
  ])('pays %s %i as %s', async (currency, amount, sent) => {
    const id = store.sell({ currency });
    expect(await refundOf(id, amount, { currency })()).toEqual({ id: store.refunds[0]?.id, status: 'succeeded' });
    expect(store.refunded()).toEqual([`shopify_payments ${sent} ${currency}`]);
    expect(await shop.getOrder(id, read)).toMatchObject({ refunded: amount });
  });

  test('splits a refund over what is left of each payment', async () => {
    const id = store.sell(SPLIT);
    await refundOf(id, 1000)();
    await refundOf(id, 5000)();
    expect(store.refunded()).toEqual(['gift_card 10.00 USD', 'gift_card 20.00 USD', 'shopify_payments 30.00 USD']);
    await expect(refundOf(id, 4001)()).rejects.toMatchObject({ code: 'TOO_MUCH', transient: false });
  });

  test("refuses a sum in the store's own currency", async () => {
    await expect(refundOf(store.sell(), 100, { currency: 'CAD' })()).rejects.toMatchObject({ code: 'WRONG_CURRENCY' });
  });

  test.each([
    ['PENDING', 'pending', 2500],
    ['AWAITING_RESPONSE', 'pending', 2500],
    ['UNKNOWN', 'pending', 2500],
    ['FAILURE', 'failed', 0],
    ['ERROR', 'failed', 0],
  ])('takes a transaction that is %s for %s, with %i counted as refunded', async (given, status, refunded) => {
    const id = store.sell();
    store.gateways.answers.shopify_payments = given;
    expect(await refundOf(id, 2500)()).toMatchObject({ status });
    expect(await shop.getOrder(id, read)).toMatchObject({ refunded });
  });

  test('is pending until every part has ended, and then says which part was paid', async () => {
    store.gateways.answers.shopify_payments = 'PENDING';
    const { id, status } = await refundOf(store.sell(SPLIT), 5000)();
    expect(status).toBe('pending');
    store.refunds[0]!.parts[1]!.status = 'FAILURE';
    expect(await shop.getRefund?.(id, read)).toEqual({ id, status: 'failed', partPaid: 3000 });
  });

  test('takes a user error for a refusal, but only on the first attempt', async () => {
    const id = store.sell();
    store.gateways.beforeRefund = async () => store.refundByHand(id, '1.0');
    await expect(refundOf(id, 10_000)()).rejects.toMatchObject({
      code: 'SHOP_REFUSED',
      transient: false,
      message: expect.stringContaining('greater than net payment'),
    });

    const attempt = refundOf(id, 9900);
    store.mishaps.mutation.push(answer({}, 502));
    await expect(attempt()).rejects.toMatchObject(UNKNOWN);
    await expect(attempt()).rejects.toMatchObject({ ...UNKNOWN, retryAfterMs: Infinity });
  });

  test.each([2500, 10_000])(
    'pays %i once when the answer is lost, even if the key is then forgotten',
    async (amount) => {
      const attempt = refundOf(store.sell(), amount);
      store.mishaps.mutation.push(lost);
      await expect(attempt()).rejects.toMatchObject(UNKNOWN);
      store.forgetKeys();
      expect(await attempt()).toEqual({ id: store.refunds[0]?.id, status: 'succeeded' });
      expect(store.refunds).toHaveLength(1);
    },
  );

  test('tries again later while the first request is in flight', async () => {
    const attempt = refundOf(store.sell(), 2500);
    let second: unknown;
    store.gateways.beforeRefund = async () => void (second = await attempt().catch((error: unknown) => error));
    expect(await attempt()).toEqual(await attempt());
    expect(second).toMatchObject({ ...UNKNOWN, retryAfterMs: undefined });
    expect(store.refunds).toHaveLength(1);
  });

  test.each([
    ['an internal error', failure('INTERNAL_SERVER_ERROR', 'Internal error.'), UNKNOWN],
    ['a missing scope', { ...failure('ACCESS_DENIED', 'Denied.'), data: { refundCreate: null } }, MISCONFIGURED],
    ['a denied part', { ...failure('ACCESS_DENIED', 'Denied.'), data: { refundCreate: { refund: null } } }, UNKNOWN],
    ['nothing', { data: { refundCreate: { refund: null, userErrors: [] } } }, UNKNOWN],
  ])('does not take %s inside a 200 for a refund', async (_name, body, error) => {
    store.mishaps.mutation.push(answer(body));
    await expect(refundOf(store.sell(), 2500)()).rejects.toMatchObject(error);
  });
});

describe('throttling', () => {
  test('waits out a short throttle, in the middle of a list and of a refund', async () => {
    const ids = Array.from({ length: 30 }, () => store.sell());
    store.mishaps.query.push((_request, _response, next) => next(), throttled(1));
    store.mishaps.mutation.push(throttled(1));
    expect(await shop.listOrders(ADA, read)).toHaveLength(30);
    expect(await refundOf(ids[0]!, 2500)()).toMatchObject({ status: 'succeeded' });
  });

  test('passes a long or a lasting one on, with the time until the bucket has refilled', async () => {
    store.mishaps.query.push(throttled(450), throttled(1), throttled(1), throttled(2));
    await expect(shop.listOrders(ADA, read)).rejects.toMatchObject({ ...UNKNOWN, retryAfterMs: 4500 });
    await expect(shop.listOrders(ADA, read)).rejects.toMatchObject({ ...UNKNOWN, retryAfterMs: 20 });
  });
});

describe('credentials', () => {
  test("gets a token for an app's credentials, and another when that expires or is revoked", async () => {
    const app = shopify({ url: store.url, ...APP });
    const id = store.sell();
    await app.getOrder(id, read);
    await app.getOrder(id, read);
    expect(store.tokens).toEqual([TOKEN, 'granted-1']);

    jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 86_399_000);
    await app.getOrder(id, read);
    expect(store.tokens).toEqual([TOKEN, 'granted-1', 'granted-2']);

    store.tokens.length = 0;
    expect(await app.getOrder(id, read)).toMatchObject({ id });
  });

  test.each([{ token: 'wrong' }, { ...APP, clientSecret: 'wrong' }])(
    'names %j as a fault of the set-up',
    async (given) => {
      await expect(shopify({ url: store.url, ...given }).listOrders(ADA, read)).rejects.toMatchObject(MISCONFIGURED);
    },
  );

  test('refuses to start without credentials or an address', () => {
    expect(() => shopify({ url: store.url, token: '' })).toThrow(/needs a token/);
    expect(() => shopify({ url: 'my-store.myshopify.com', token: TOKEN })).toThrow(/http or https URL/);
  });
});
