import { describe, expect, test } from '@jest/globals';
import { anOrder } from '../../support/shop.ts';
import { openDesk } from './desk.ts';

const open = () => openDesk([anOrder({ id: '50001' }), anOrder({ id: '60001', total: 4000 })]);

test.each([
  "I'd like a refund for order 50001",
  'I want to return order 50001',
  'can I get my money back for 50001?',
  'where is order 50001, and can I return it?',
  'Could you please refund order 50001? Thanks',
  'I want a refund for order 50001. The desk does not fit the room.',
  'Hi, I need order 50001 refunded',
  'Please cancel order 50001',
  'Order 50001: refund please',
  'Refund for order 50001',
  'Refund the $5 shipping fee for order 50001',
  '我要退单号 50001 的东西',
  '订单50001退款',
  '帮我把订单50001退了',
  '订单50001还没发货，我要退款',
  '订单 50001 少了一根线，请退款 20 美元。',
  '申请退款，订单50001',
  '麻烦给订单50001办理退款',
])('"%s" opens a refund at once', async (message) => {
  const { say, pending } = await open();
  await say(message);
  expect(pending()).toMatchObject([{ orderId: '50001' }]);
});

test.each([
  ['thanks for the refund', /^You're welcome\.$/],
  ['Refund received, thank you', /^You're welcome\.$/],
  ['谢谢，退款收到了', /^不客气。$/],
  ['Has order 50001 been refunded?', /no refund request/],
  ['you refunded order 50001 twice', /no refund request/],
  ['did you refund order 50001?', /no refund request/],
  ['订单50001怎么还没退款', /没有查到/],
  ['订单50001为什么不退款', /没有查到/],
  ['订单50001退了两次', /没有查到/],
  ['My sister mentioned a refund', /^Shall I/],
  ['Refund for order 50001 was too small', /^Shall I/],
  ['Refund for order 50001 still missing', /^Shall I/],
  ['I never said I want a refund', /^Shall I/],
  ['do I need to return order 50001?', /^Shall I/],
  ['I need the refund receipt for order 50001', /^Shall I/],
  ['谢谢你帮我退款', /^不客气。$/],
  ['我没说要退款', /^要为/],
  ['我要退款凭证', /^要为/],
  ['我朋友说过退款的事', /^要为/],
])('"%s" only mentions a refund, and opens none', async (message, reply) => {
  const { say, refunds } = await open();
  await say('Where is order 50001?');
  expect((await say(message)).reply).toMatch(reply);
  expect(refunds()).toEqual([]);
});

describe('the order and the sum', () => {
  test.each([
    'order 50001 is fine, keep it. refund the other one',
    'refund the other one, not order 50001',
    '订单50001没问题，退另一个',
  ])('"%s" gets the question of which order', async (message) => {
    const { say, refunds } = await open();
    await say('Where is order 50001?');
    expect((await say(message)).reply).toMatch(/^(?:Which order|请问是哪个订单)/);
    expect(refunds()).toEqual([]);
  });

  test.each([
    'where is order 50001? also refund order 60001',
    'where is order 50001? refund 60001',
    'refund order 60001 and tell me where is order 50001',
    '订单50001到哪了？另外我要退订单60001',
  ])('"%s" tells of one order and offers to refund the other', async (message) => {
    const { say, pending } = await open();
    expect((await say(message)).reply).toMatch(/^(?:Order|订单) 50001 .*(?:Shall I|要为).*60001/);
    expect(pending()).toEqual([]);
    await say('yes');
    expect(pending()).toMatchObject([{ orderId: '60001', amount: 4000 }]);
  });

  test.each([
    'refund the shipping fee for order 50001',
    'I want a refund of the tax on order 50001',
    'refund the cable from order 50001',
    'refund order 50001 shipping only',
    '订单50001退运费',
    '我要退订单50001的差价',
  ])('"%s" leaves the sum to the customer', async (message) => {
    const { say, pending } = await open();
    expect((await say(message)).output.outcome).toBe('clarifying');
    await say('$5');
    expect(pending()).toMatchObject([{ orderId: '50001', amount: 500 }]);
  });
});

describe('second thoughts', () => {
  test.each([
    ['ok let me think about it', 0],
    ['sure, after I ask my wife', 0],
    ['ok bye', 0],
    ['thanks', 0],
    ['好的，我再想想', 0],
    ['ok 我问问家人', 0],
    ['ok, go ahead', 1],
    ['yes please, thank you', 1],
    ['好的，谢谢', 1],
  ])('"%s" in answer to a confirmation opens %i refunds', async (answer, count) => {
    const { say, refunds } = await open();
    await say('I ordered 50001 by mistake');
    await say(answer);
    expect(refunds()).toHaveLength(count);
  });

  test.each([
    ['never mind', 'yes'],
    ['no wait', 'yes, cancel it'],
    ['how do I cancel a refund?', 'yes'],
    ['can I cancel my refund?', 'yes'],
    ['算了', '是'],
    ['怎么取消退款？', '是的'],
  ])('"%s" gets an offer to withdraw, which "%s" accepts', async (message, answer) => {
    const { say, pending } = await open();
    await say('refund order 50001');
    expect((await say(message)).reply).toMatch(/^(?:Shall I withdraw|要撤回).*50001/);
    expect(pending()).toHaveLength(1);
    expect((await say(answer)).output.outcome).toBe('refund_withdrawn');
    expect(pending()).toEqual([]);
  });

  test.each(['no wait, I meant order 60001', '搞错了，是订单60001'])(
    '"%s" changes the order, with a yes for each step',
    async (message) => {
      const { say, pending } = await open();
      await say('refund order 50001');
      expect((await say(message)).reply).toMatch(/^(?:Shall I withdraw|要撤回).*50001/);
      expect((await say('ok')).reply).toMatch(/50001.*(?:Shall I request|要为).*60001/);
      expect(pending()).toEqual([]);
      await say('ok');
      expect(pending()).toMatchObject([{ orderId: '60001' }]);
    },
  );
});

describe('politeness', () => {
  test.each([[['hi', 'hello?', 'I want a refund']], [['你好', '在吗', '我要退款']]])(
    'before a request does not count against it: %j',
    async (messages) => {
      const { say, pending } = await open();
      for (const message of messages) expect((await say(message)).output.outcome).toBe('clarifying');
      await say('50001');
      expect(pending()).toHaveLength(1);
    },
  );

  test('does not lift the limit of two questions for a missing order', async () => {
    const { say } = await open();
    for (const message of ['hi', 'I want a refund']) await say(message);
    expect((await say('I want a refund')).output.outcome).toBe('clarifying');
    expect((await say('I want a refund')).output.outcome).toBe('handed_off');
  });

  test.each([[['thanks!', 'great', 'bye']], [['谢谢', '好的', '再见']]])(
    'after a request gets no question: %j',
    async (messages) => {
      const { say, pending } = await open();
      await say('refund order 50001');
      for (const message of messages) {
        const { output, reply } = await say(message);
        expect([output.outcome, reply]).toEqual(['answered', expect.stringMatching(/^[^?？]+$/)]);
      }
      expect(pending()).toHaveLength(1);
    },
  );
});
