import { once } from 'node:events';
import type { Server } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import express, { type RequestHandler } from 'express';
import { httpShop, stripeRefunds, type StripeRefundsOptions } from 'holdpoint/agents';
import Stripe from 'stripe';
import { anOrder, startShop, type TestShop } from '../../../support/shop.ts';
import { openDesk, postedTo } from '../desk.ts';

const { createExpressApp } = createRequire(import.meta.url)('stripe-stateful-mock');
const secretKey = 'sk_test_for_the_loopback_mock';
const request = { orderId: 'W1001', amount: 2500, currency: 'USD', reason: 'Too small' };
const UNKNOWN = { transient: true };

let orders: TestShop;
let mock: Server;
let connection: StripeRefundsOptions['connection'];
let stripe: Stripe;
let charge: string;
/** Stands in front of the mock, for what the mock cannot do. */
let intercept: RequestHandler | undefined;

const shop = (options = {}) =>
  stripeRefunds({
    shop: httpShop({ url: orders.url }),
    secretKey,
    connection,
    shopCountsStripeRefunds: false,
    ...options,
  });
const call = (attempt = 1, key = 'a') => ({
  signal: new AbortController().signal,
  idempotencyKey: `${charge}-${key}`,
  attempt,
});
const paid = async () => (await stripe.refunds.list({ charge })).data.map(({ amount }) => amount);
const onCreate = (handler: RequestHandler) => (intercept = express.Router().post('/v1/refunds', handler));
const failCreate = (status: number, type: string, headers = {}) =>
  onCreate(
    (_request, response) =>
      void response
        .status(status)
        .set(headers)
        .json({ error: { type, message: 'No.' } }),
  );

beforeEach(async () => {
  intercept = undefined;
  const app = express().use((...args) => (intercept ? intercept(...args) : args[2]()), createExpressApp());
  mock = app.listen(0, '127.0.0.1');
  await once(mock, 'listening');
  connection = { host: '127.0.0.1', port: (mock.address() as AddressInfo).port, protocol: 'http' };
  stripe = new Stripe(secretKey, connection);
  charge = (await stripe.charges.create({ amount: 10_000, currency: 'usd', source: 'tok_visa' })).id;
  orders = await startShop({ orders: [anOrder({ paymentId: charge })] });
});

afterEach(async () => {
  mock.close().closeAllConnections();
  await orders.stop();
});

test('pays through Stripe and not through the shop, once for each key', async () => {
  const first = await shop().refund(request, call());
  expect(first.status).toBe('succeeded');
  expect(await shop().refund(request, call(2))).toEqual(first);
  expect(await paid()).toEqual([2500]);
  expect(orders.ledger.refunds).toEqual([]);
});

test('finds its refund, however far down the list, after Stripe has forgotten the key', async () => {
  onCreate((incoming, _response, next) => {
    delete incoming.headers['idempotency-key'];
    next();
  });
  const others = () => Promise.all(Array.from({ length: 101 }, () => stripe.refunds.create({ charge, amount: 1 })));
  await others();
  const first = await shop().refund(request, call());
  await others();

  expect(await shop().refund(request, call(2))).toEqual(first);
  expect((await stripe.charges.retrieve(charge)).amount_refunded).toBe(2500 + 202);
});

test('finds a refund that went through behind a 500, which Stripe would replay', async () => {
  onCreate((_request, response, next) => {
    response.statusCode = 500;
    response.status = () => response;
    response.json = () => response.end('{"error":{"type":"api_error","message":"Unknown."}}');
    next();
  });
  await expect(shop().refund(request, call())).rejects.toMatchObject(UNKNOWN);
  expect(await shop().refund(request, call(2))).toMatchObject({ status: 'succeeded' });
  expect(await paid()).toEqual([2500]);
});

test.each([
  [409, 'idempotency_error', 1, true],
  [400, 'idempotency_error', 2, true],
  [500, 'api_error', 1, true],
  [403, 'invalid_request_error', 2, true],
  [403, 'invalid_request_error', 1, false],
  [400, 'invalid_request_error', 2, false],
])('takes a %i %s on attempt %i as unknown: %s', async (status, type, attempt, transient) => {
  failCreate(status, type);
  await expect(shop().refund(request, call(attempt))).rejects.toMatchObject({ transient });
});

test('leaves retries to the platform, and passes Retry-After on', async () => {
  let sends = 0;
  onCreate((_request, response) => {
    sends += 1;
    response
      .status(503)
      .set('retry-after', '3')
      .json({ error: { type: 'api_error' } });
  });
  await expect(shop().refund(request, call())).rejects.toMatchObject({ transient: true, retryAfterMs: 3000 });
  expect(sends).toBe(1);
});

test.each([
  ['pending', 'pending'],
  ['requires_action', 'pending'],
  ['failed', 'failed'],
  ['canceled', 'failed'],
])('reports a refund that is %s as %s', async (status, reported) => {
  onCreate((_request, response) => void response.json({ id: 're_1', status }));
  expect(await shop().refund(request, call())).toEqual({ id: 're_1', status: reported });
});

test("adds Stripe's refunds to the shop's own, unless the shop counts them already", async () => {
  await shop().refund(request, call());
  orders.orders.get('W1001')!.refunded = 3000;
  expect(await shop().getOrder('W1001', call())).toMatchObject({ refunded: 5500 });
  expect(await shop({ shopCountsStripeRefunds: true }).getOrder('W1001', call())).toMatchObject({ refunded: 3000 });
});

test('will not guess whether the shop counts them', () => {
  expect(() => shop({ shopCountsStripeRefunds: undefined })).toThrow(/needs shopCountsStripeRefunds/);
});

const openStripeDesk = () =>
  openDesk([anOrder({ paymentId: charge })], { connect: (url) => shop({ shop: httpShop({ url }) }) });

test('tells the customer when Stripe fails a refund that had succeeded, and takes the request again', async () => {
  const { say, kit, refunds, pending } = await openStripeDesk();
  const chat = await say('Refund order W1001');
  await refunds()[0]!.approve();
  const failed = { ...(await stripe.refunds.list({ charge })).data[0]!, status: 'failed' };
  intercept = express
    .Router()
    .get(`/v1/refunds/${failed.id}`, (_request, response) => void response.json(failed))
    .get('/v1/refunds', (_request, response) => void response.json({ data: [failed], has_more: false }));

  await kit.sendEvent({ name: 'refund.updated', key: failed.id });
  expect(postedTo(chat)).toEqual([expect.stringMatching(/^We have refunded/), expect.stringMatching(/failed at the/)]);
  await say('Refund order W1001');
  expect(pending()).toMatchObject([{ amount: 10_000 }]);
});

describe.each([400, 401, 403, 404])('when Stripe answers %i to a read', (status) => {
  const CAUSE = { reason: 'SHOP_MISCONFIGURED', summary: expect.stringContaining(`Stripe answered ${status}: Wrong.`) };
  const deny = (path = '/v1/refunds') =>
    (intercept = express.Router().get(path, (_request, response) => {
      response.status(status).json({ error: { type: 'invalid_request_error', message: 'Wrong.' } });
    }));

  test('names the cause to staff at once, and opens no breaker', async () => {
    const { submit, say } = await openStripeDesk();
    deny();
    for (let count = 0; count < 6; count++)
      expect((await submit({ orderId: 'W1001' })).thread.handoff).toMatchObject(CAUSE);
    expect((await say('Refund order W1001')).thread.handoff).toMatchObject(CAUSE);
  });

  test.each(['/v1/refunds', '/v1/charges/:id'])('does so too for %s, after the approval', async (path) => {
    const { submit } = await openStripeDesk();
    const run = await submit({ orderId: 'W1001' });
    deny(path);
    expect((await run.approve()).thread.handoff).toMatchObject(CAUSE);
  });

  test('asks a person at once if an earlier attempt may have paid', async () => {
    deny();
    await expect(shop().refund(request, call(2))).rejects.toMatchObject({ ...UNKNOWN, retryAfterMs: Infinity });
  });
});

test('counts pending refunds as spent, and failed ones not', async () => {
  const data = ['pending', 'failed', 'canceled'].map((status) => ({ id: status, status, amount: 1000 }));
  intercept = express
    .Router()
    .get('/v1/refunds', (_request, response) => void response.json({ data, has_more: false }));
  expect(await shop().getOrder('W1001', call())).toMatchObject({ refunded: 1000 });
});

test('refunds a payment intent', async () => {
  orders.orders.get('W1001')!.paymentId = 'pi_1';
  let sent;
  intercept = express
    .Router()
    .get('/v1/payment_intents/pi_1', (_request, response) => void response.json({ currency: 'usd' }))
    .get('/v1/refunds', (_request, response) => void response.json({ data: [], has_more: false }))
    .post('/v1/refunds', express.urlencoded(), (incoming, response) => {
      sent = incoming.body;
      response.json({ id: 're_1', status: 'succeeded' });
    });
  await shop().refund(request, call());
  expect(sent).toMatchObject({ payment_intent: 'pi_1', amount: '2500' });
});

test('refuses more than the payment, another currency, and an order with no payment', async () => {
  const refusal = (code: string) => ({ code, transient: false });
  await expect(shop().refund({ ...request, amount: 10_001 }, call())).rejects.toMatchObject(refusal('SHOP_REFUSED'));
  await expect(shop().refund({ ...request, currency: 'CNY' }, call(1, 'b'))).rejects.toMatchObject(
    refusal('WRONG_CURRENCY'),
  );
  orders.orders.get('W1001')!.paymentId = null;
  await expect(shop().refund(request, call(1, 'c'))).rejects.toMatchObject(refusal('NO_PAYMENT'));
  expect(await paid()).toEqual([]);
});

async function payIn(currency: string) {
  charge = (await stripe.charges.create({ amount: 1_000_000, currency: 'usd', source: 'tok_visa' })).id;
  Object.assign(orders.orders.get('W1001')!, { paymentId: charge, currency, total: 1_000_000 });
  // The mock does not know every currency.
  intercept = express
    .Router()
    .get(`/v1/charges/${charge}`, (_request, response) => void response.json({ currency: currency.toLowerCase() }));
}

test.each([
  ['ISK', 500, 50_000],
  ['UGX', 500, 50_000],
  ['MGA', 50_000, 500],
  ['JPY', 500, 500],
  ['HUF', 1045, 1045],
  ['TWD', 1045, 1045],
  ['KWD', 5120, 5120],
])("sends %s %i as %i in Stripe's unit, and reads it back in ours", async (currency, amount, atStripe) => {
  await payIn(currency);
  await shop().refund({ ...request, amount, currency }, call());
  expect(await paid()).toEqual([atStripe]);
  expect(await shop().getOrder('W1001', call())).toMatchObject({ refunded: amount });
});

test.each([
  ['MGA', 50_050],
  ['KWD', 5124],
  ['TND', 1],
  ['ISK', Number.MAX_SAFE_INTEGER],
  ['IQD', 5000],
])('refuses %s %i, which Stripe cannot be told exactly', async (currency, amount) => {
  await payIn(currency);
  await expect(shop().refund({ ...request, amount, currency }, call())).rejects.toMatchObject({
    code: 'AMOUNT_NOT_PAYABLE',
    transient: false,
  });
  expect(await paid()).toEqual([]);
});

test('does not offer again a króna of which a part has been refunded', async () => {
  await payIn('ISK');
  await stripe.refunds.create({ charge, amount: 550 });
  expect(await shop().getOrder('W1001', call())).toMatchObject({ refunded: 6 });
});
