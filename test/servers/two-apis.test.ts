import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startHoldpoint, type HoldpointProcess } from '../support/holdpoint-process.ts';
import { newOrder } from '../support/refund-desk.ts';
import { startShop } from '../support/shop.ts';
import { newStorage } from '../support/storage.ts';

const shop = await startShop();
let processes: HoldpointProcess[] = [];

beforeAll(async () => {
  const env = { ...(await newStorage()).env, SHOP_URL: shop.url };
  processes = await Promise.all(['api', 'api', 'worker'].map((part) => startHoldpoint(part, env)));
}, 120_000);
afterAll(() => Promise.all([shop.stop(), ...processes.map((each) => each.kill())]));

test('accepts one of twenty approvals that arrive together through two API processes, and pays once', async () => {
  for (let trial = 0; trial < 5; trial++) {
    const order = newOrder(shop);
    const { id, runId } = await order.ask(processes[0]!);
    const answers = await Promise.all(
      Array.from({ length: 20 }, (_, at) =>
        processes[at % 2]!.send('POST', `/v1/approvals/${id}/decisions`, { decision: 'approve' }),
      ),
    );
    expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, ...Array(19).fill(409)]);
    expect((await processes[1]!.rest(runId)).output.outcome).toBe('refunded');
    expect(order.paid()).toEqual([10_000]);
  }
});

test('an API and a worker each exit in good order on SIGTERM', async () => {
  const exits = await Promise.all(processes.map((each) => each.kill('SIGTERM')));
  expect(exits.map(({ code }) => code)).toEqual([0, 0, 0]);
});
