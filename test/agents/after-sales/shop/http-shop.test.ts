import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { httpShop, type Shop } from 'holdpoint/agents';
import { anOrder, startShop, type TestShop } from '../../../support/shop.ts';

const refund = { orderId: 'W1001', amount: 2500, currency: 'USD', reason: 'Too small' };
const call = (attempt = 1) => ({ signal: new AbortController().signal, idempotencyKey: 'key-1', attempt });
const UNKNOWN = { code: 'SHOP_UNAVAILABLE', transient: true };
const REFUSED = { code: 'SHOP_REFUSED', transient: false };

let server: TestShop;
let shop: Shop;

beforeEach(async () => {
  server = await startShop({ orders: [anOrder(), anOrder({ id: 'W1002', customerId: 'a/b?c#d 李' })] });
  shop = httpShop({ url: `${server.url}/`, token: 'secret' });
});
afterEach(() => server.stop());

test('reads an order with the bearer token, and gives null for an unknown one', async () => {
  expect(await shop.getOrder('W1001', call())).toEqual(server.orders.get('W1001'));
  expect(await shop.getOrder('W9', call())).toBeNull();
  expect(server.requests[0]?.headers.authorization).toBe('Bearer secret');
});

test("keeps a customer's id inside its own path segment", async () => {
  expect(await shop.listOrders('a/b?c#d 李', call())).toMatchObject([{ id: 'W1002' }]);
  await expect(shop.listOrders('..', call())).rejects.toMatchObject({ code: 'INVALID_ARGUMENTS' });
  expect(server.requests).toHaveLength(1);
});

test.each([
  ['#1001', '#1001'],
  [1001, '1001'],
])("reads the order's number %j as text", async (number, read) => {
  server.hooks.before = () => ({ status: 200, body: { ...anOrder(), number } });
  expect(await shop.getOrder('W1001', call())).toMatchObject({ number: read });
});

test('gets the first answer when it resends after a dropped connection', async () => {
  server.hooks.afterRefund = () => 'drop';
  await expect(shop.refund(refund, call())).rejects.toMatchObject(UNKNOWN);
  expect(await shop.refund(refund, call(2))).toEqual({ id: 'refund-1', status: 'succeeded' });
  expect(server.ledger.refunds).toEqual([{ ...refund, key: 'key-1' }]);
});

test('works again when a stopped shop returns', async () => {
  await server.stop();
  await expect(shop.refund(refund, call())).rejects.toMatchObject(UNKNOWN);
  await server.resume();
  expect(await shop.refund(refund, call(2))).toMatchObject({ status: 'succeeded' });
});

test.each([
  ...[400, 401, 403, 404, 422].map((status) => [status, 1, REFUSED] as const),
  ...[400, 402].map((status) => [status, 2, REFUSED] as const),
  ...[401, 403, 404, 405].map((status) => [status, 2, UNKNOWN] as const),
  [422, 2, { ...UNKNOWN, retryAfterMs: Infinity }] as const,
  ...[302, 408, 409, 429, 500, 503].map((status) => [status, 1, UNKNOWN] as const),
])('takes a %i on attempt %i as %j', async (status, attempt, error) => {
  server.hooks.before = () => ({ status, headers: { location: '/orders/W1001' } });
  await expect(shop.refund(refund, call(attempt))).rejects.toMatchObject(error);
  expect(server.requests).toHaveLength(1);
});

test.each(['<html>', '', '{"id":"r1","status":"done"}'])(
  'does not take the unreadable answer "%s" for a refusal',
  async (body) => {
    server.hooks.afterRefund = () => ({ status: 201, body });
    await expect(shop.refund(refund, call())).rejects.toMatchObject(UNKNOWN);
  },
);

test.each([401, 403])('takes a %i to a read for a fault of the set-up, not an outage', async (status) => {
  server.hooks.before = () => ({ status });
  await expect(shop.getOrder('W1001', call())).rejects.toMatchObject({ code: 'SHOP_MISCONFIGURED', transient: false });
});

test('names the field of an order that is wrong', async () => {
  server.hooks.before = () => ({ status: 200, body: anOrder({ total: 99.5 }) });
  await expect(shop.getOrder('W1001', call())).rejects.toThrow(/total/);
});

test('passes Retry-After on, in seconds or as a date', async () => {
  const delayFor = (header: string) => {
    server.hooks.before = () => ({ status: 429, headers: { 'retry-after': header } });
    return shop.getOrder('W1001', call()).catch((error) => error.retryAfterMs);
  };
  expect(await delayFor('7')).toBe(7000);
  expect(await delayFor(new Date(Date.now() + 3_600_000).toUTCString())).toBeGreaterThan(3_000_000);
  expect(await delayFor('soon')).toBeUndefined();
});

test('stops waiting when the call is aborted', async () => {
  const controller = new AbortController();
  server.hooks.before = () => new Promise(() => controller.abort(new Error('Cancelled')));
  await expect(shop.getOrder('W1001', { signal: controller.signal })).rejects.toThrow('Cancelled');
});

test('refuses an address that is not an HTTP URL', () => {
  expect(() => httpShop({ url: 'shop.example:4010' })).toThrow(/http or https URL/);
});

test('keeps a long id exact, and is not stopped by a long number that it has no use for', async () => {
  const body = '{"id":1830000000000000123,"status":"succeeded","trace":1830000000000000456}';
  server.hooks.afterRefund = () => ({ status: 201, body });
  expect(await shop.refund(refund, call())).toEqual({ id: '1830000000000000123', status: 'succeeded' });
});
