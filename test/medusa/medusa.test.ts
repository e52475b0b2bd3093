import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { medusa, type Shop } from 'holdpoint/agents';
import { Client } from 'pg';
import { type HoldpointProcess, startHoldpoint } from '../support/holdpoint-process.ts';
import { newStorage } from '../support/storage.ts';
import { until } from '../support/until.ts';
import { startProxy } from './proxy.ts';
import { startMedusa } from './server.ts';
import { openStore, type Store } from './store.ts';

const UNKNOWN = { code: 'SHOP_UNAVAILABLE', transient: true };

let server: Awaited<ReturnType<typeof startMedusa>>;
let proxy: Awaited<ReturnType<typeof startProxy>>;
let store: Store;
let shop: Shop;

beforeAll(async () => {
  server = await startMedusa();
  store = await openStore(server.url);
  proxy = await startProxy(server.url);
  shop = medusa({ url: proxy.url, token: store.token });
}, 600_000);

afterEach(() => expect(proxy.mishaps.splice(0)).toEqual([]));

afterAll(async () => {
  proxy?.close();
  await server?.stop();
});

const read = { signal: new AbortController().signal };
/** One refund, as a function that makes its next attempt. */
function refundOf(orderId: string, amount: number, more = {}) {
  const call = { ...read, idempotencyKey: randomUUID(), attempt: 0 };
  const request = { orderId, amount, currency: 'USD', reason: 'Too small', ...more };
  return () => shop.refund(request, { ...call, attempt: ++call.attempt });
}

describe('orders', () => {
  test('follows an order from its payment to its delivery', async () => {
    const { id, customerId, displayId } = await store.sell({ price: 19.99 });
    const order = { id, customerId, number: `#${displayId}`, currency: 'USD', total: 1999, refunded: 0 };
    const items = [{ name: 'Kettle', price: 1999 }];
    expect(await shop.getOrder(id, read)).toEqual({ ...order, items, status: 'pending', deliveredAt: null });
    await store.pack(id);
    expect(await shop.getOrder(id, read)).toMatchObject({ status: 'pending' });
    await store.ship(id);
    expect(await shop.getOrder(id, read)).toMatchObject({ status: 'shipped', deliveredAt: null });
    await store.deliver(id);
    expect(await shop.getOrder(id, read)).toMatchObject({ status: 'delivered', deliveredAt: expect.any(String) });
  });

  test('does not call an order delivered while part of it has yet to be sent', async () => {
    const { id } = await store.sell({ quantity: 2 });
    for (const step of [store.pack, store.ship, store.deliver]) await step(id);
    expect(await shop.getOrder(id, read)).toMatchObject({ status: 'shipped', deliveredAt: null });
  });

  test('counts what was paid and refunded, whoever refunded it', async () => {
    const [refunded, unpaid] = [await store.sell(), await store.sell({ payments: [] })];
    await store.refund(refunded.id, 30.1);
    await store.cancel(unpaid.id);
    expect(await shop.getOrder(refunded.id, read)).toMatchObject({ total: 10_000, refunded: 3010 });
    expect(await shop.getOrder(unpaid.id, read)).toMatchObject({ total: 0, status: 'cancelled' });
  });

  test("lists all of one customer's orders, newest first, over more than one page", async () => {
    const customerId = await store.newCustomer();
    const ids: string[] = [];
    while (ids.length < 51) ids.unshift((await store.sell({ customerId, payments: [] })).id);
    await store.sell();
    expect((await shop.listOrders(customerId, read)).map(({ id }) => id)).toEqual(ids);
  }, 300_000);

  test.each(['order_none', '', '#1', 'x&limit=1', '../customers', '%'])('finds nothing for the id "%s"', async (id) => {
    await store.sell();
    expect([await shop.getOrder(id, read), await shop.listOrders(id, read)]).toEqual([null, []]);
  });

  test('names a wrong token, and does not call it an outage', async () => {
    await expect(medusa({ url: server.url, token: 'sk_wrong' }).getOrder('order_1', read)).rejects.toMatchObject({
      code: 'SHOP_MISCONFIGURED',
      transient: false,
      message: expect.stringMatching(/401.*secret API keys/),
    });
  });
});

describe('refunds', () => {
  /** Keeps Medusa's refunds pending, as a slow payment provider would, until the function that this returns is called. */
  async function holdRefunds() {
    const db = new Client(server.databaseUrl);
    await db.connect();
    await db.query(`
      SELECT pg_advisory_lock(1);
      CREATE FUNCTION mishap() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END $$;
      CREATE TRIGGER mishap BEFORE UPDATE ON refund FOR EACH ROW WHEN (NEW.status = 'succeeded') EXECUTE FUNCTION mishap()`);
    return async () => {
      await db.query('SELECT pg_advisory_unlock(1)');
      await db.query('DROP FUNCTION mishap CASCADE').finally(() => db.end());
    };
  }

  test.each([
    ['JPY', 5000, 1200, 1200],
    ['KWD', 20, 5124, 5.124],
    ['EUR', 50, 1999, 19.99],
  ])('pays in %s', async (currency, price, amount, booked) => {
    const { id } = await store.sell({ currency: currency.toLowerCase(), price });
    expect(await refundOf(id, amount, { currency })()).toMatchObject({ status: 'succeeded' });
    expect((await store.books(id)).refunds).toEqual([booked]);
  });

  test('pays two refunds of the same sum, whatever their reason holds', async () => {
    const { id } = await store.sell();
    await refundOf(id, 1000, { reason: 'a\0b\uD800' })();
    await refundOf(id, 1000, { reason: '退'.repeat(5000) })();
    expect(await store.books(id)).toEqual({ refunds: [10, 10], total: 20 });
  });

  test('refuses more than is left, and another currency', async () => {
    const { id } = await store.sell();
    await expect(refundOf(id, 10_001)()).rejects.toMatchObject({ code: 'TOO_MUCH', transient: false });
    await expect(refundOf(id, 100, { currency: 'JPY' })()).rejects.toMatchObject({ code: 'WRONG_CURRENCY' });
    expect((await store.books(id)).refunds).toEqual([]);
  });

  test("passes on Medusa's refusal when staff were quicker", async () => {
    const { id } = await store.sell();
    proxy.mishaps.push((pass) => store.refund(id, 1).then(pass));
    await expect(refundOf(id, 10_000)()).rejects.toMatchObject({ code: 'SHOP_REFUSED', transient: false });
  });

  test('finishes a refund of two payments that was cut off between them', async () => {
    const { id } = await store.sell({ payments: [30, 70] });
    const attempt = refundOf(id, 5000);
    proxy.mishaps.push(
      (pass) => pass(),
      async () => {},
    );
    await expect(attempt()).rejects.toMatchObject(UNKNOWN);
    expect(await attempt()).toMatchObject({ status: 'succeeded' });
    expect(await store.books(id)).toEqual({ refunds: [20, 30], total: 50 });
  });

  test('asks a person, and does not call it a refusal, when only the first of two payments is refunded', async () => {
    const { id } = await store.sell({ payments: [30, 70] });
    proxy.mishaps.push(
      (pass) => pass(),
      async () => new Response('No.', { status: 400 }),
    );
    const partly = { ...UNKNOWN, retryAfterMs: Infinity, message: expect.stringContaining('$30.00') };
    await expect(refundOf(id, 5000)()).rejects.toMatchObject(partly);
  });

  test.each([2500, 10_000])('waits for a first request of %i that is still at work inside Medusa', async (amount) => {
    const { id } = await store.sell();
    const attempt = refundOf(id, amount);
    const release = await holdRefunds();
    const first = attempt();
    await until(async () => (await store.books(id)).refunds.length > 0);
    await expect(attempt()).rejects.toMatchObject(UNKNOWN).finally(release);
    expect(await attempt()).toEqual(await first);
    expect(await store.books(id)).toEqual({ refunds: [amount / 100], total: amount / 100 });
  });

  test('takes the repeat of a full refund, which Medusa refuses, for paid', async () => {
    const { id } = await store.sell();
    proxy.mishaps.push((pass) => pass().then(pass));
    expect(await refundOf(id, 10_000)()).toMatchObject({ status: 'succeeded' });
    expect(await store.books(id)).toEqual({ refunds: [100], total: 100 });
  });
});

describe('from a message to the money', () => {
  let env: Record<string, string>;
  let api: HoldpointProcess;
  let worker: HoldpointProcess;

  beforeAll(async () => {
    const settings = { SHOP_KIND: 'medusa', SHOP_URL: proxy.url, SHOP_TOKEN: store.token, HOLDPOINT_LEASE_MS: '4000' };
    env = { ...(await newStorage()).env, ...settings };
    api = await startHoldpoint('api', env);
  });
  beforeEach(async () => void (worker = await startHoldpoint('worker', env)));
  afterEach(() => worker.kill('SIGTERM'));
  afterAll(() => api.kill());

  /** A customer asks for $25 of a delivered order, and staff approve. */
  async function approveRefund() {
    const { id, customerId, displayId } = await store.sell();
    for (const step of [store.pack, store.ship, store.deliver]) await step(id);
    const message = `Please refund $25 of order #${displayId}.`;
    const chat = await api.run({ agent: 'after-sales', userId: customerId, message });
    expect(chat.output).toMatchObject({ outcome: 'refund_requested' });
    const runId = (chat.output as { refundRunId: string }).refundRunId;
    const approval = await api.pendingApproval(runId);
    expect((await store.books(id)).refunds).toEqual([]);
    await api.decide(approval.id, 'approve');

    return async function expectPaidOnce() {
      expect((await api.ended(runId, 50_000)).output).toMatchObject({ outcome: 'refunded' });
      expect(await store.books(id)).toEqual({ refunds: [25], total: 25 });
      const told = `We have refunded $25.00 for order #${displayId}.`;
      await until(async () => JSON.stringify((await api.thread(chat.threadId)).state.messages).includes(told));
    };
  }

  test("pays an approved refund into Medusa's books, and tells the customer", async () => {
    const expectPaidOnce = await approveRefund();
    await expectPaidOnce();
  });

  test('pays once when the connection is cut before the request arrives, and again after it has', async () => {
    proxy.mishaps.push(
      async () => {},
      (pass) => pass().then(() => {}),
    );
    const expectPaidOnce = await approveRefund();
    await expectPaidOnce();
  });

  test('pays once when the first request is so slow that it arrives after the second', async () => {
    const held: (() => Promise<Response>)[] = [];
    proxy.mishaps.push((pass) => new Promise(() => held.push(pass)));
    const expectPaidOnce = await approveRefund();
    await expectPaidOnce();
    expect((await held[0]!()).status).toBe(200);
    await expectPaidOnce();
  });

  test.each(['before', 'after'])('pays once when the worker is killed %s Medusa has the request', async (when) => {
    proxy.mishaps.push(async (pass) => {
      if (when === 'after') await pass();
      await worker.kill();
      if (when === 'before') await pass();
    });
    const expectPaidOnce = await approveRefund();
    await until(() => !worker.isRunning());
    worker = await startHoldpoint('worker', env);
    await expectPaidOnce();
  });

  test('hands an exchange to staff, since Medusa has no tickets', async () => {
    const { id, customerId, displayId } = await store.sell();
    for (const step of [store.pack, store.ship, store.deliver]) await step(id);
    const message = `I want to exchange order #${displayId}.`;
    const chat = await api.run({ agent: 'after-sales', userId: customerId, message });
    expect(chat.output).toMatchObject({ outcome: 'handed_off' });
  });
});
