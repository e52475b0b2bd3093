import { describe, expect, test } from '@jest/globals';
import { afterSales, httpShop } from 'holdpoint/agents';
import { testKit } from 'holdpoint/testing';
import { anOrder } from '../../support/shop.ts';
import { openDesk, postedTo } from './desk.ts';

const HOUR_MS = 3_600_000;
const UPDATED = { name: 'refund.updated', key: 'refund-1' };
const PENDING = expect.stringMatching(/^Your refund of \$100\.00 for order #7 .* not yet confirmed/);
const PAID = 'We have refunded $100.00 for order #7.';
const FAILED = expect.stringMatching(/^The refund for order #7 failed at the payment provider/);

/** Ada has asked for a refund in her conversation. */
async function request(options: Parameters<typeof openDesk>[1] = {}) {
  const desk = await openDesk([anOrder({ number: '#7' })], options);
  const chat = await desk.say('Refund order W1001');
  const live = () => desk.kit.runs.filter(({ status }) => status === 'waiting').map(({ agent }) => agent);
  return { ...desk, run: desk.refunds()[0]!, posted: () => postedTo(chat), live };
}

async function leavePending(options: Parameters<typeof openDesk>[1] = {}) {
  const desk = await request(options);
  desk.shop.settings.slowRefunds = true;
  await desk.run.approve();
  return desk;
}

describe('a pending refund', () => {
  test('is asked about until it is paid, and the customer hears each stage once', async () => {
    const { run, kit, shop, posted, live } = await leavePending();
    await kit.sendEvent({ ...UPDATED, data: { status: 'succeeded' } });
    await kit.advance(3 * HOUR_MS);
    expect([run.waitingFor, run.output.outcome, posted()]).toEqual([['event'], 'refund_pending', [PENDING]]);

    shop.settle('refund-1', 'succeeded');
    await kit.advance(HOUR_MS);
    expect(run.output).toMatchObject({ outcome: 'refunded', payment: { id: 'refund-1', status: 'succeeded' } });
    expect([posted(), live()]).toEqual([[PENDING, PAID], []]);
  });

  test('ends at once on an event, and can be asked for again if it failed', async () => {
    const { run, kit, shop, say, posted, pending } = await leavePending();
    shop.settle('refund-1', 'failed');
    await kit.sendEvent(UPDATED);
    expect([run.status, run.output.outcome, posted()]).toEqual(['succeeded', 'refund_failed', [PENDING, FAILED]]);
    expect(run.thread.handoff).toMatchObject({ reason: 'REFUND_FAILED', summary: expect.stringContaining('$100.00') });
    expect(shop.ledger.tickets).toMatchObject([{ kind: 'handoff', orderId: 'W1001' }]);
    expect(kit.ledger).toMatchObject([{ amount: 10_000, status: 'refused' }]);

    expect((await say('Where is my refund?')).reply).toEqual(FAILED);
    await say('Refund order W1001');
    expect(pending()).toMatchObject([{ amount: 10_000 }]);
  });

  test('says how much was paid if only a part failed, and offers only the rest again', async () => {
    const { run, kit, shop, say, posted, pending } = await leavePending();
    shop.settle('refund-1', 'failed');
    shop.hooks.before = ({ route }) =>
      route === 'GET /refunds'
        ? { status: 200, body: { id: 'refund-1', status: 'failed', partPaid: 3000 } }
        : undefined;
    await kit.sendEvent(UPDATED);
    expect([run.output.outcome, posted()[1]]).toEqual(['refund_failed', expect.stringMatching(/^Only \$30\.00 of/)]);
    expect(kit.ledger).toMatchObject([{ amount: 3000, status: 'paid' }]);
    await say('Refund order W1001');
    expect(pending()).toMatchObject([{ amount: 7000 }]);
  });

  test.each([
    [503, undefined],
    [401, 'SHOP_MISCONFIGURED'],
  ])('is still followed after the shop has answered %i for a while', async (status, handoff) => {
    const { run, kit, shop, posted } = await leavePending();
    shop.hooks.before = () => ({ status });
    await kit.advance(HOUR_MS);
    expect(run.thread.handoff?.reason).toBe(handoff);

    delete shop.hooks.before;
    shop.settle('refund-1', 'succeeded');
    await kit.advance(HOUR_MS);
    expect(posted()).toEqual([PENDING, PAID]);
  });

  test('is left pending by a shop that has no route for it', async () => {
    const { run, shop, posted, live } = await request();
    shop.settings.slowRefunds = true;
    shop.hooks.before = ({ route }) => (route === 'GET /refunds' ? { status: 404 } : undefined);
    await run.approve();
    expect([run.output.outcome, run.thread.handoff, posted(), live()]).toEqual([
      'refund_pending',
      undefined,
      [PENDING],
      [],
    ]);
  });

  test('goes to staff after 30 days', async () => {
    const getRefund = async (id: string) => ({ id, status: 'pending' as const });
    const { run, kit, posted, live } = await leavePending({ connect: (url) => ({ ...httpShop({ url }), getRefund }) });
    await kit.advance(29 * 24 * HOUR_MS);
    expect(run.status).toBe('waiting');
    await kit.advance(2 * 24 * HOUR_MS);
    expect([run.thread.handoff?.reason, posted(), live()]).toEqual(['REFUND_STILL_PENDING', [PENDING], []]);
  });

  test('is followed to its end though staff cancel its run', async () => {
    const { run, kit, shop, posted, live } = await leavePending();
    await run.cancel();
    shop.settle('refund-1', 'succeeded');
    await kit.sendEvent(UPDATED);
    expect([posted(), live()]).toEqual([[PENDING, PAID], []]);
  });
});

test('a refund that fails in part at once says what was paid, to the customer and to staff', async () => {
  const { run, kit, shop, posted } = await request();
  shop.hooks.afterRefund = () => ({ status: 201, body: { id: 'refund-1', status: 'failed', partPaid: 3000 } });
  await run.approve();
  expect(posted()).toEqual([expect.stringMatching(/^Only \$30\.00 of/)]);
  expect(run.thread.handoff?.summary).toMatch(/Only \$30\.00 was paid/);
  expect(kit.ledger).toMatchObject([{ amount: 3000, status: 'paid' }]);
});

test('a refund that was approved and that the shop refuses goes to staff, with the cause', async () => {
  const { run, shop, posted } = await request();
  shop.hooks.before = ({ route }) =>
    route === 'POST /refunds' ? { status: 422, body: { error: 'The card is closed' } } : undefined;
  await run.approve();
  expect(run.output).toMatchObject({ outcome: 'refused', obstacle: 'SHOP_REFUSED' });
  expect(run.thread.handoff).toMatchObject({ reason: 'SHOP_REFUSED', summary: expect.stringMatching(/#7.*closed/) });
  expect(posted()).toEqual([expect.stringMatching(/passed it to our staff/)]);
});

describe('a refund that had succeeded', () => {
  const connect = (url: string) => ({ ...httpShop({ url }), refundsMayFailForMs: 50 * HOUR_MS });

  test('can be asked for again once it has failed', async () => {
    const { run, kit, shop, say, pending } = await request();
    await run.approve();
    shop.settle('refund-1', 'failed');
    expect((await say('Where is my refund?')).reply).toEqual(FAILED);
    expect(kit.ledger).toMatchObject([{ status: 'refused' }]);
    await say('Refund order W1001');
    expect(pending()).toMatchObject([{ amount: 10_000 }]);
  });

  test.each(['an event', 'asking'])('is found to have failed by %s, where the provider may do that', async (how) => {
    const { run, kit, shop, posted, live } = await request({ connect });
    await run.approve();
    await kit.sendEvent(UPDATED);
    shop.settle('refund-1', 'failed');
    await (how === 'asking' ? kit.advance(10 * HOUR_MS) : kit.sendEvent(UPDATED));
    expect([posted(), live()]).toEqual([[PAID, FAILED], []]);
    expect(kit.runs.find(({ agent }) => agent === 'refund-watch')?.thread.handoff?.reason).toBe('REFUND_FAILED');
  });

  test('is not called paid again once it has failed, though the shop is down', async () => {
    const { run, kit, shop, say } = await request({ connect });
    await run.approve();
    shop.settle('refund-1', 'failed');
    await kit.sendEvent(UPDATED);
    shop.hooks.before = () => ({ status: 503 });
    expect([(await say('Where is my refund?')).reply, (await say('Cancel my refund')).reply]).toEqual([FAILED, FAILED]);
  });

  test('is watched though it was a job, and gives its allowance back if it fails', async () => {
    const allowance = { each: { USD: 2000 }, total: { USD: 2000 } };
    const { submit, kit, shop } = await openDesk([anOrder(), anOrder({ id: 'W2' })], { connect, allowance });
    await submit({ orderId: 'W1001', amount: 2000 });
    shop.settle('refund-1', 'failed');
    await kit.sendEvent(UPDATED);
    expect(kit.runs.find(({ agent }) => agent === 'refund-watch')?.thread.handoff?.reason).toBe('REFUND_FAILED');
    await submit({ orderId: 'W2', amount: 2000 });
    expect(kit.ledger.map(({ status }) => status)).toEqual(['paid', 'refused']);
  });

  test('is let go when it can no longer fail', async () => {
    const { run, kit, posted, live } = await request({ connect });
    await run.approve();
    await kit.advance(51 * HOUR_MS);
    expect([posted(), live()]).toEqual([[PAID], []]);
  });
});

describe('the customer hears once', () => {
  test('that staff rejected it, and why', async () => {
    const { run, say, posted, live } = await request();
    await run.reject({ comment: 'It was used. Reason: {{sum}}' });
    const told = /^Our staff rejected .* #7, so nothing was paid\. Their reason: “It was used\. Reason: \{\{sum}}”$/;
    expect([posted(), live()]).toEqual([[expect.stringMatching(told)], []]);
    expect((await say('Where is my refund?')).reply).toMatch(told);
  });

  test('that staff cancelled it', async () => {
    const { run, say, posted, live } = await request();
    await run.cancel();
    const told = 'The refund request for order #7 was cancelled, and nothing was paid.';
    expect([posted(), live()]).toEqual([[told], []]);
    expect((await say('Where is my refund?')).reply).toBe(told);
  });

  test('that it was paid, when staff cancelled it too late', async () => {
    const { run, shop, posted } = await request();
    shop.hooks.before = ({ route }) => (route === 'POST /refunds' ? { status: 503 } : undefined);
    await run.approve();
    await run.cancel();
    expect(posted()).toEqual([]);
    await run.resolve({ happened: true });
    expect([run.status, posted()]).toEqual(['cancelled', [PAID]]);
  });

  test('that they have withdrawn it', async () => {
    const { say, posted, live } = await request();
    expect((await say('Cancel my refund')).reply).toMatch(/#7 is withdrawn/);
    expect([posted(), live()]).toEqual([[], []]);
  });
});

test('a config that leaves the watch out still refunds', async () => {
  const { shop, paid } = await openDesk();
  const kit = testKit(afterSales({ shop: httpShop({ url: shop.url }) }).slice(0, 2));
  expect((await kit.run({ userId: 'ada', message: 'Refund order W1001' })).output.outcome).toBe('refund_requested');
  await kit.runs[1]!.approve();
  expect(paid()).toEqual([10_000]);
});
