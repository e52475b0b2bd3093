import { describe, expect, test } from '@jest/globals';
import { anOrder } from '../../support/shop.ts';
import { openDesk, postedTo } from './desk.ts';

const DAY_MS = 86_400_000;

describe('an allowance', () => {
  const allowance = { each: { USD: 2000 }, total: { USD: 3000 } };
  const orders = () => ['W1001', 'W1002', 'W1003'].map((id) => anOrder({ id }));

  test('pays a small refund at once, and promises no approval for it', async () => {
    const { say, kit, paid } = await openDesk(orders(), { allowance });
    const chat = await say('Refund $20 of order W1001');
    expect(chat.reply).not.toMatch(/staff/);
    expect([paid(), postedTo(chat)]).toEqual([[2000], ['We have refunded $20.00 for order W1001.']]);
    expect(kit.ledger).toMatchObject([{ tool: 'issue_refund', amount: 2000, currency: 'USD', status: 'paid' }]);
  });

  test('asks for a larger sum, another currency, and more than the total of a day', async () => {
    const { submit, kit, paid } = await openDesk([...orders(), anOrder({ id: 'E1', currency: 'EUR' })], { allowance });
    const waits = async (orderId: string, amount: number) => (await submit({ orderId, amount })).waitingFor;
    expect([await waits('W1001', 2001), await waits('E1', 100)]).toEqual([['approval'], ['approval']]);
    expect([await waits('W1002', 2000), await waits('W1003', 1001)]).toEqual([[], ['approval']]);
    await kit.runs.at(-1)!.reject();
    await kit.advance(DAY_MS);
    expect([await waits('W1003', 1001), paid()]).toEqual([[], [2000, 1001]]);
  });

  test("counts an order's refunds together, so that splitting one gains nothing", async () => {
    const { submit, paid, pending } = await openDesk(orders(), { allowance });
    for (const amount of [1000, 1000, 1]) await submit({ orderId: 'W1001', amount });
    expect([paid(), pending()]).toMatchObject([[1000, 1000], [{ amount: 1 }]]);
  });

  test('is not used up by a refund that the shop fails at once, which the ledger shows as refused', async () => {
    const { submit, shop, kit, paid } = await openDesk(orders(), { allowance });
    shop.hooks.before = ({ route }) =>
      route === 'POST /refunds' ? { status: 201, body: { id: 'r1', status: 'failed' } } : undefined;
    await submit({ orderId: 'W1001', amount: 2000 });
    delete shop.hooks.before;
    await submit({ orderId: 'W1002', amount: 2000 });
    expect([paid(), kit.ledger.map(({ status }) => status)]).toEqual([[2000], ['paid', 'refused']]);
  });
});

describe('goods that must come back first', () => {
  const returnFirst = { withinDays: 14, from: { USD: 1000 } };
  const RECEIVED = { name: 'return.received', key: 'W1001' };
  const SEND_BACK = expect.stringMatching(/^Please send the goods of order W1001 back/);

  test('hold the approval until they have arrived', async () => {
    const { say, kit, refunds, pending, paid } = await openDesk([anOrder()], { returnFirst });
    const chat = await say('Refund order W1001');
    await kit.sendEvent({ ...RECEIVED, key: 'W1002' });
    expect([pending(), postedTo(chat)]).toEqual([[], [SEND_BACK]]);
    expect((await say('Refund order W1001')).reply).toEqual(SEND_BACK);

    await kit.sendEvent(RECEIVED);
    await refunds()[0]!.approve();
    expect([paid(), postedTo(chat)]).toEqual([[10_000], [SEND_BACK, expect.stringMatching(/^We have refunded/)]]);
  });

  test('hold a refund that the allowance would pay', async () => {
    const allowance = { each: { USD: 2000 }, total: { USD: 2000 } };
    const { submit, kit, paid } = await openDesk([anOrder()], { returnFirst, allowance });
    await submit({ orderId: 'W1001', amount: 2000 });
    expect(paid()).toEqual([]);
    await kit.sendEvent(RECEIVED);
    expect(paid()).toEqual([2000]);
  });

  test('end the refund if they do not come in time', async () => {
    const { say, kit, refunds } = await openDesk([anOrder()], { returnFirst });
    const chat = await say('Refund order W1001');
    await kit.advance(14 * DAY_MS);
    expect(refunds()[0]?.output).toMatchObject({ outcome: 'refused', obstacle: 'NOT_RETURNED' });
    expect(postedTo(chat)).toEqual([SEND_BACK, expect.stringMatching(/no record that the goods came back/)]);
    expect(refunds()[0]?.thread.handoff?.reason).toBe('NOT_RETURNED');
  });

  test.each([
    [[true], ['approval'], null],
    [['which parcel?', ' Yes'], ['approval'], null],
    [[false], [], 'NOT_RETURNED'],
  ])('can be recorded by staff, who answer %j', async (answers, waitingFor, obstacle) => {
    const { submit } = await openDesk([anOrder({ number: '#7' })], { returnFirst });
    const run = await submit({ orderId: 'W1001' });
    expect(run.interrupts).toMatchObject([{ value: expect.stringContaining('order #7') }]);
    for (const answer of answers) await run.resume(answer);
    expect([run.waitingFor, run.output.obstacle, run.interrupts]).toEqual([waitingFor, obstacle, []]);
  });

  test('come with the address, which the customer can ask for again', async () => {
    const { say } = await openDesk([anOrder()], { returnFirst: { ...returnFirst, address: '1 Dock Road, Hull' } });
    const told = expect.stringMatching(/^Please send.* 1 Dock Road, Hull/);
    expect(postedTo(await say('Refund order W1001'))).toEqual([told]);
    expect((await say('Where do I send it?')).reply).toEqual(told);
  });

  test.each(['paid', 'pending', 'paid after a rejection'])('release no second refund once one is %s', async (how) => {
    const { submit, kit, shop } = await openDesk([anOrder()], { returnFirst });
    shop.settings.slowRefunds = how === 'pending';
    const request = () => submit({ orderId: 'W1001', amount: 1000 });
    const first = await request();
    await kit.sendEvent(RECEIVED);
    if (how === 'paid after a rejection') await first.reject();
    await (first.output.outcome ? await request() : first).approve();

    const second = await request();
    expect(second.waitingFor).toContain('event');
    await kit.sendEvent(RECEIVED);
    expect(second.waitingFor).toEqual(['approval']);
  });

  test('do not keep the customer from withdrawing', async () => {
    const { say } = await openDesk([anOrder()], { returnFirst });
    await say('Refund order W1001');
    expect((await say('Cancel my refund')).output.outcome).toBe('refund_withdrawn');
  });

  test('are not asked for twice when the first refund was not paid', async () => {
    const { submit, kit } = await openDesk([anOrder()], { returnFirst });
    await submit({ orderId: 'W1001' });
    await kit.sendEvent(RECEIVED);
    await kit.advance(10 * DAY_MS);
    expect((await submit({ orderId: 'W1001' })).waitingFor).toEqual(['approval']);
  });

  test.each([
    ['an order that has not been shipped', { status: 'pending' }, 5000, 'approval'],
    ['a small sum', {}, 999, 'approval'],
    ['a small sum on top of an earlier refund', { refunded: 1 }, 999, 'event'],
    ['a small sum in a currency with no threshold', { currency: 'EUR' }, 1, 'event'],
  ] as const)('for %s (%j, %i), the run waits for an %s', async (_name, changes, amount, wait) => {
    const { submit } = await openDesk([anOrder(changes)], { returnFirst });
    expect((await submit({ orderId: 'W1001', amount })).waitingFor).toContain(wait);
  });
});
