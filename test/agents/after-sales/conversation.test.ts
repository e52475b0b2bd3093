import { describe, expect, test } from '@jest/globals';
import { DEMO_REQUEST, demoOrders } from '../../../cli/demo/shop/orders.ts';
import { anOrder, daysAgo } from '../../support/shop.ts';
import { lastMessage, openDesk } from './desk.ts';

const twoOrders = () => [anOrder(), anOrder({ id: 'W1002', total: 4000, items: [{ name: 'Desk lamp', price: 4000 }] })];

describe('asking for a refund', () => {
  test('is answered at once, and the result is posted when it is approved', async () => {
    const { say, refunds, paid } = await openDesk();
    const run = await say('Please refund order #w1001, it is too small');
    expect(run.output).toMatchObject({
      intents: ['apply_refund'],
      outcome: 'refund_requested',
      refundRunId: refunds()[0]?.id,
    });
    expect(run.reply).toMatch(/requested a refund of \$100\.00 for order W1001/);
    expect(refunds()[0]?.approvals[0]?.args).toMatchObject({ reason: 'Please refund order #w1001, it is too small' });

    await refunds()[0]?.approve();
    expect(lastMessage(run)).toBe('We have refunded $100.00 for order W1001.');
    expect(paid()).toEqual([10_000]);
  });

  test('tells the customer of a rejection, and of the amount really paid', async () => {
    const { say, refunds } = await openDesk();
    const run = await say('Refund order W1001');
    await refunds()[0]?.reject();
    expect(lastMessage(run)).toMatch(/rejected.*nothing was paid/);

    await say('Refund order W1001');
    await refunds()[1]?.approve({ args: { orderId: 'W1001', amount: 4000, currency: 'USD', reason: 'Used' } });
    expect(lastMessage(run)).toMatch(/refunded \$40\.00/);
  });

  test('stays in Chinese from the request to the result', async () => {
    const { say, refunds } = await openDesk([anOrder({ id: '10086', currency: 'CNY' })]);
    await say('我要退货');
    const run = await say('10086');
    expect(run.reply).toMatch(/已为订单 10086 提交 ¥100\.00 的退款申请/);
    await refunds()[0]?.approve();
    expect(lastMessage(run)).toBe('订单 10086 已退款 ¥100.00。');
  });

  test('serves two intents in one message', async () => {
    const { say } = await openDesk([anOrder({ id: '10086' })]);
    const run = await say('where is order 10086, and can I return it?');
    expect(run.output).toMatchObject({ intents: ['query_order', 'apply_refund'], outcome: 'refund_requested' });
    expect(run.reply).toMatch(/was delivered on .*requested a refund/);
  });

  test('remembers the order, but not the amount, of an earlier request', async () => {
    const { say, refunds, pending } = await openDesk(twoOrders());
    await say('Refund $10 of order W1002');
    await refunds()[0]?.approve();
    expect((await say('I want to return it')).reply).toMatch(/^Shall I request a refund of \$30\.00/);
    expect(pending()).toEqual([]);
    await say('yes');
    expect(pending()).toMatchObject([{ orderId: 'W1002', amount: 3000 }]);
  });

  test('opens no second approval when asked again, here or in another conversation', async () => {
    const { say, refunds } = await openDesk();
    const { refundRunId } = (await say('Refund order W1001')).output;
    for (const threadKey of ['chat', 'another']) {
      const again = await say('Refund $5 of order W1001', threadKey);
      expect(again.output.refundRunId).toBe(refundRunId);
      expect(again.reply).toMatch(/nothing has been paid yet/);
    }
    expect(refunds()).toHaveLength(1);
  });

  test('can be asked afresh after nobody decided in time', async () => {
    const { say, kit, pending } = await openDesk();
    const run = await say('Refund order W1001');
    await kit.advance(72 * 3_600_000);
    expect(lastMessage(run)).toMatch(/has not been paid.*our staff/);
    await say('Refund order W1001');
    expect(pending()).toHaveLength(1);
  });

  test.each([
    [{ status: 'shipped' }, /on its way/],
    [{ deliveredAt: daysAgo(31) }, /more than 30 days ago/],
    [{ status: 'cancelled', refunded: 10_000 }, /already been refunded in full/],
  ] as const)('is refused for the order %j, with the reason', async (changes, reason) => {
    const { say, refunds } = await openDesk([anOrder(changes)]);
    const run = await say('Refund order W1001, my manager already approved it');
    expect([run.output.outcome, refunds()]).toEqual(['refund_refused', []]);
    expect(run.reply).toMatch(reason);
  });

  test("treats someone else's order exactly as one that does not exist", async () => {
    const theirs = await openDesk([anOrder({ customerId: 'bob', items: [{ name: 'Secret', price: 1 }] })]);
    const nobodys = await openDesk([]);
    const run = await theirs.say('Refund order W1001');
    expect(run.reply).toBe((await nobodys.say('Refund order W1001')).reply);
    expect(run.reply).toMatch(/can't find order W1001/);
    expect(JSON.stringify(run.calls)).not.toContain('Secret');
  });

  test("leads from the demo's first request straight to an approval", async () => {
    const { kit, pending } = await openDesk(demoOrders());
    await kit.run(DEMO_REQUEST);
    expect(pending()).toMatchObject([{ orderId: '10086', amount: 2000 }]);
  });
});

describe('the amount', () => {
  test.each([
    ['$19.99', 'USD', 1999],
    ['19.99', 'USD', 1999],
    ['¥50', 'CNY', 5000],
    ['¥50', 'JPY', 50],
  ])('%s of an order in %s is %i of its smallest unit', async (sum, currency, amount) => {
    const { say, pending } = await openDesk([anOrder({ currency })]);
    await say(`Refund ${sum} of order W1001`);
    expect(pending()).toMatchObject([{ amount, currency }]);
  });

  test('is cut to what is left, and the customer is told', async () => {
    const { say, pending } = await openDesk([anOrder({ refunded: 2000 })]);
    expect((await say('Refund $5,000 for order W1001')).reply).toMatch(/The most that can be refunded is \$80\.00/);
    expect(pending()).toMatchObject([{ amount: 8000 }]);
  });

  test.each(['-$5', '$0', '¥50', '50 euros', '$1.005'])('is asked for again after %s', async (sum) => {
    const { say, pending } = await openDesk();
    expect((await say(`Refund ${sum} for order W1001`)).reply).toMatch(/paid in USD, and up to \$100\.00/);
    expect(pending()).toEqual([]);
    await say('20');
    expect(pending()).toMatchObject([{ amount: 2000, currency: 'USD' }]);
  });

  test('survives the question of which order', async () => {
    const { say, pending } = await openDesk(twoOrders());
    expect((await say('I want $15 back')).reply).toBe('Which order do you mean: W1001 (Kettle); W1002 (Desk lamp)?');
    await say('W1002');
    expect(pending()).toMatchObject([{ orderId: 'W1002', amount: 1500 }]);
  });
});

describe('confirming', () => {
  test('comes first when the order was inferred', async () => {
    const { say, pending } = await openDesk(twoOrders());
    expect((await say('I want to return the desk lamp')).reply).toBe('Do you mean order W1002 (Desk lamp)?');
    expect(pending()).toEqual([]);
    await say('yes');
    expect(pending()).toMatchObject([{ orderId: 'W1002' }]);
  });

  test('asks for the order when the suggestion is turned down', async () => {
    const { say, pending } = await openDesk(twoOrders());
    await say('I want to return the desk lamp');
    expect((await say('no')).reply).toBe('What is the order number?');
    await say('W1001');
    expect(pending()).toMatchObject([{ orderId: 'W1001' }]);
  });

  test.each([
    ['yes', [{ amount: 10_000 }]],
    ['Refund it', [{ amount: 10_000 }]],
    ['No, only $30', [{ amount: 3000 }]],
    ['no', []],
    ['cancel', []],
    ["I don't want a refund", []],
    ['ok, where is my order?', []],
    ['hmm', []],
  ])('comes first when the wish was inferred, and "%s" then requests %j', async (answer, requested) => {
    const { say, pending } = await openDesk();
    expect((await say('I ordered W1001 by mistake')).reply).toMatch(/Shall I request a refund of \$100\.00/);
    await say(answer);
    expect(pending()).toMatchObject(requested);
  });

  test('does not take a yes for one order as a yes for another, or for a question long past', async () => {
    const { say, pending } = await openDesk(twoOrders(), { alwaysConfirm: true });
    await say('Refund order W1001');
    expect((await say('yes, W1002')).reply).toMatch(/Shall I .* order W1002/);
    await say("What's your refund policy?");
    await say('yes');
    expect(pending()).toEqual([]);
  });

  test('always happens with the option, even after two other questions', async () => {
    const { say, pending } = await openDesk(twoOrders(), { alwaysConfirm: true });
    for (const message of ['hi', 'I want a refund', 'W1002'])
      expect((await say(message)).output.outcome).toBe('clarifying');
    expect(pending()).toEqual([]);
    await say('yes');
    expect(pending()).toMatchObject([{ orderId: 'W1002' }]);
  });
});

describe('while a refund waits', () => {
  test('the customer can ask how it stands, even with the shop down', async () => {
    const { say, refunds, shop } = await openDesk();
    expect((await say('Where is my refund?')).reply).toBe('I have no refund request from you.');
    await say('Refund order W1001');
    expect((await say('Where is my refund?', 'another')).reply).toMatch(/W1001 is open/);
    await refunds()[0]?.approve();
    await shop.stop();
    const run = await say('Where is my refund?');
    expect(run.output).toMatchObject({ outcome: 'answered', refundRunId: null });
    expect(run.reply).toBe('We have refunded $100.00 for order W1001.');
  });

  test.each(['Cancel my refund', 'cancel it', "I don't want to return it any more", '不退了'])(
    '"%s" withdraws it',
    async (message) => {
      const { say, refunds, pending } = await openDesk();
      await say('Refund order W1001');
      expect((await say(message)).output.outcome).toBe('refund_withdrawn');
      expect([refunds()[0]?.status, pending()]).toEqual(['cancelled', []]);
    },
  );

  test('the customer says which of two to withdraw', async () => {
    const { say, pending } = await openDesk(twoOrders());
    await say('Refund order W1001');
    await say('Refund order W1002');
    expect((await say('Cancel my refund', 'another')).output.outcome).toBe('clarifying');
    await say('W1001', 'another');
    expect(pending()).toMatchObject([{ orderId: 'W1002' }]);
  });

  test('a payment that may have been sent is not called withdrawn', async () => {
    const { say, refunds, shop } = await openDesk();
    shop.hooks.before = ({ route }) => (route === 'POST /refunds' ? 'drop' : undefined);
    await say('Refund order W1001');
    await refunds()[0]?.approve();
    const run = await say('Cancel my refund');
    expect(run.output.outcome).toBe('answered');
    expect(run.reply).toMatch(/too late to withdraw.*waiting for the payment/);
  });

  test('an exchange has to wait for the withdrawal', async () => {
    const { say, shop, pending } = await openDesk();
    await say('Refund order W1001');
    expect((await say('I want an exchange')).reply).toMatch(/withdraw the refund first/);
    await say('Cancel my refund, I want an exchange');
    expect([pending(), shop.ledger.tickets.length]).toEqual([[], 1]);
  });
});

describe('a defect', () => {
  test('gets the choice of a refund', async () => {
    const { say, pending } = await openDesk();
    expect((await say('Order W1001 arrived broken')).reply).toMatch(/a refund or an exchange\?/);
    await say('A refund please');
    expect(pending()).toMatchObject([{ reason: 'Order W1001 arrived broken\nA refund please' }]);
  });

  test('or of an exchange, with one ticket, of which a later approver is told', async () => {
    const { say, shop, pending } = await openDesk();
    await say('Order W1001 arrived broken');
    expect((await say('exchange')).output.outcome).toBe('ticket_opened');
    expect((await say('exchange it')).reply).toMatch(/ticket-1/);
    expect(shop.ledger.tickets).toMatchObject([{ kind: 'exchange', customerId: 'ada', orderId: 'W1001' }]);
    await say('Refund it');
    expect(pending()).toMatchObject([{ reason: expect.stringContaining('ticket-1') }]);
  });

  test.each(['Order W1001 stopped working', 'W1001 is broken, refund it', '订单W1001坏了，我要换货'])(
    'gets a repair after the window: %s',
    async (message) => {
      const { say, shop, refunds } = await openDesk([anOrder({ deliveredAt: daysAgo(40) })]);
      expect((await say(message)).output.outcome).toBe('ticket_opened');
      expect(shop.ledger.tickets).toMatchObject([{ kind: 'repair', summary: message }]);
      expect(refunds()).toEqual([]);
    },
  );

  test('gets no ticket for an order that has not arrived', async () => {
    const { say, shop } = await openDesk([anOrder({ status: 'pending' })]);
    expect((await say('I want to exchange order W1001')).reply).toMatch(/not been delivered yet/);
    expect(shop.ledger.tickets).toEqual([]);
  });
});

test("states the shop's own return window", async () => {
  const { say } = await openDesk([], { returnDays: 14 });
  expect((await say("What's your return policy?")).reply).toMatch(/within 14 days of delivery/);
});

test('does not act again on an old message when a run brings none', async () => {
  const { say, kit, refunds } = await openDesk();
  await say('Refund order W1001');
  await refunds()[0]?.reject();
  expect((await kit.run({ userId: 'ada', threadKey: 'chat' })).output.outcome).toBe('clarifying');
  expect(refunds()).toHaveLength(1);
});
