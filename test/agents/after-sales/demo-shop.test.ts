import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { afterEach, expect, test } from '@jest/globals';
import express from 'express';
import { httpShop } from 'holdpoint/agents';
import { DEMO_REQUEST, demoShop } from '../../../cli/demo/shop/index.ts';
import type { Json } from '../../../graph/json.ts';

const refund = { orderId: '10086', amount: 2000, currency: 'USD', reason: 'A cable was missing' };
const call = (idempotencyKey = 'key-1') => ({ signal: new AbortController().signal, idempotencyKey, attempt: 1 });
const cleanups: (() => void)[] = [];

async function serve(stored = new Map<string, Json>()) {
  const store = {
    record: async (key: string, entry: Json) => stored.get(key) ?? (stored.set(key, entry), entry),
    entries: async () => [...stored.values()],
  };
  const server = express().use('/shop', demoShop(store)).listen(0, '127.0.0.1');
  cleanups.push(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return httpShop({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/shop` });
}

afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()));

test('gives the demo customer an order of every status, in two currencies', async () => {
  const orders = await (await serve()).listOrders(DEMO_REQUEST.userId, call());
  expect(new Set(orders.map(({ status }) => status))).toEqual(
    new Set(['pending', 'shipped', 'delivered', 'cancelled']),
  );
  expect(new Set(orders.map(({ currency }) => currency))).toEqual(new Set(['USD', 'CNY']));
  expect(orders.every(({ customerId }) => customerId === DEMO_REQUEST.userId)).toBe(true);
});

test('pays once for each key, and remembers over a restart', async () => {
  const stored = new Map<string, Json>();
  const first = await (await serve(stored)).refund(refund, call());
  const restarted = await serve(stored);

  expect(await restarted.refund(refund, call())).toEqual(first);
  expect([await restarted.getRefund?.(first.id, call()), await restarted.getRefund?.('other', call())]).toEqual([
    first,
    null,
  ]);
  await restarted.openTicket!({ kind: 'repair', customerId: 'demo', orderId: '10086', summary: 'Silent' }, call());
  expect(await restarted.getOrder('10086', call())).toMatchObject({ refunded: 2000 });
});

test('refuses a reused key, an unknown order and a bad amount, and says which', async () => {
  const shop = await serve();
  await shop.refund(refund, call());
  await expect(shop.refund({ ...refund, amount: 1 }, call())).rejects.toThrow(/422.*another body/);
  await expect(shop.refund({ ...refund, orderId: '1' }, call('key-2'))).rejects.toThrow(/404/);
  await expect(shop.refund({ ...refund, amount: -1 }, call('key-3'))).rejects.toThrow(/400.*amount/);
  expect(await shop.getOrder('10086', call())).toMatchObject({ refunded: 2000 });
});
