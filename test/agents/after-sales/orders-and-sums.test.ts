import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { scriptedModel } from 'holdpoint/testing';
import { decimalsOf } from '../../../agents/after-sales/money.ts';
import { anOrder } from '../../support/shop.ts';
import { openDesk } from './desk.ts';

const kettle = anOrder({ id: '50000' });

describe('an order', () => {
  test.each([
    [{ id: 'ORD-2026-00123' }, 'ORD-2026-00123'],
    [{ id: 'ORD-2026-00123' }, 'ord 2026 00123'],
    [{ id: 'order_01JB8ZK3V5T7' }, 'order_01JB8ZK3V5T7'],
    [{ id: 'gid://shopify/Order/7', number: '#1001' }, '#1001'],
    [{ id: 'gid://shopify/Order/7', number: '#1001' }, '1001'],
    [{ id: 'gid://shopify/Order/7', number: '#1001' }, 'gid://shopify/Order/7'],
    [{ id: 'order_01M', number: '7' }, 'order 7'],
    [{ id: '112-4455667-1234567' }, '112–4455667–1234567'],
    [{ id: 'CANCEL-RETURN-AGENT' }, 'CANCEL-RETURN-AGENT'],
    [{ id: 'SO 2026/12.50' }, 'SO 2026/12.50'],
    [{ id: '京A-1001' }, '京Ａ－１００１'],
  ])('%j is refunded when it is called "%s"', async (names, typed) => {
    const { say, pending } = await openDesk([kettle, anOrder({ ...names, total: 4000 })]);
    await say('Where is order 50000?');
    await say(`Please refund ${typed}.`);
    expect(pending()).toMatchObject([{ orderId: names.id, amount: 4000 }]);
  });

  test.each(['order ORD-12-34', 'ORD-12-34', 'order 50000-2', 'X-50000', '#abc', '1005', 'order 12', 'order_01JB8'])(
    'that is not the customer’s never means the one in hand: %s',
    async (typed) => {
      const { say, refunds } = await openDesk([kettle, anOrder({ id: '34' })]);
      await say('Where is order 50000?');
      expect((await say(`refund ${typed}`)).reply).toMatch(/^I can't find order .* Which order do you mean/);
      expect(refunds()).toEqual([]);
    },
  );

  test.each(['order abcdef', 'A12', 'invoice 88', '2026-01-05', 'заказ'])(
    'is asked about after "refund %s"',
    async (typed) => {
      const { say, refunds } = await openDesk([kettle]);
      await say('Where is order 50000?');
      expect((await say(`refund ${typed}`)).output.outcome).toBe('clarifying');
      expect(refunds()).toEqual([]);
    },
  );

  test('is the one that holds the item named, and not the one in hand', async () => {
    const { say } = await openDesk([kettle, anOrder({ id: 'x', number: '#2', items: [{ name: 'Lamp', price: 1 }] })]);
    await say('Where is order 50000?');
    expect((await say('I want to return the lamp')).reply).toBe('Do you mean order #2 (Lamp)?');
  });

  test('is asked for when its id is another’s number', async () => {
    const { say, pending } = await openDesk([
      kettle,
      anOrder({ id: '1001', number: '#5' }),
      anOrder({ id: '9', number: '#1001' }),
    ]);
    expect((await say('refund order 1001')).reply).toBe('Which order do you mean: #5 (Kettle); #1001 (Kettle)?');
    await say('#1001');
    await say('yes');
    expect(pending()).toMatchObject([{ orderId: '9' }]);
  });

  test('is confirmed when the shop cannot list the others', async () => {
    const { say, shop } = await openDesk([kettle]);
    shop.hooks.before = ({ route }) => (route === 'GET /customers' ? { status: 500 } : undefined);
    expect((await say('refund order #50000')).reply).toMatch(/^Shall I request a refund of \$100\.00 for order 50000/);
  });

  test('is not said to have no refund only because the shop is down', async () => {
    const { say, shop } = await openDesk([anOrder({ number: '#77' })]);
    await say('refund order #77');
    await shop.stop();
    expect((await say('where is my refund for order #77?')).reply).toMatch(/is open/);
  });

  test('is told from one whose id differs only in case', async () => {
    const { say, pending } = await openDesk([anOrder({ id: 'AB123' }), anOrder({ id: 'ab123' })]);
    await say('refund order ab123');
    expect(pending()).toMatchObject([{ orderId: 'ab123' }]);
  });

  test('with no refund is called by its number', async () => {
    const { say } = await openDesk([anOrder({ number: '#77' })]);
    expect((await say('where is my refund for order 77?')).reply).toBe(
      'I have no refund request from you for order #77.',
    );
  });

  test('is not waited for twice when the shop is silent', async () => {
    const { say, shop } = await openDesk([kettle], { guards: { timeoutMs: 20, retry: { attempts: 1 } } });
    shop.hooks.before = () => new Promise(() => {});
    const run = await say('refund my order');
    expect(run.reply).toMatch(/^I can't reach our order system/);
    expect(run.calls.map(({ tool }) => tool)).toEqual(['list_orders']);
  });
});

describe('a sum', () => {
  test.each([
    ['R$10', 'BRL', 1000],
    ['10 reais', 'BRL', 1000],
    ['R$ 1.200,50', 'BRL', 120_050],
    ['1.200 €', 'EUR', 120_000],
    ['€1 200', 'EUR', 120_000],
    ['€1,200', 'EUR', 120_000],
    ['20,- €', 'EUR', 2000],
    ["CHF 1'200.50", 'CHF', 120_050],
    ['Rs.1,20,000', 'INR', 12_000_000],
    ['500 rupees', 'PKR', 50_000],
    ['199,90zł', 'PLN', 19_990],
    ['R150', 'ZAR', 15_000],
    ['250 kr.', 'DKK', 25_000],
    ['1500円', 'JPY', 1500],
    ['١٢٫٥٠ EGP', 'EGP', 1250],
  ])('written %s, of an order in %s, is %i', async (sum, currency, amount) => {
    const { say, pending } = await openDesk([anOrder({ currency, total: 99_000_000 })]);
    await say(`refund ${sum} of order W1001`);
    expect(pending()).toMatchObject([{ amount, currency }]);
  });

  test.each([
    'refund R$10 of order W1001',
    'refund $10 CAD of order W1001',
    'refund 10 zł of order W1001',
    'refund 10 Canadian dollars of order W1001',
    'refund $1,2,3 of order W1001',
    'refund $10-20 of order W1001',
    'refund $2 hundred of order W1001',
    'refund $1.200 of order W1001',
    'refund $1.2 लाख of order W1001',
    'refund all but $5 of order W1001',
    'refund $5 each for order W1001',
    'refund diez pesos for order W1001',
    'refund twenty of order W1001',
    'refund order W1001 15',
    'refund order W1001, you charged me $10 too much',
    'I had a $5 coupon. Please refund order W1001',
    '订单W1001退款二十',
  ])('is asked about in "%s"', async (message) => {
    const { say, refunds } = await openDesk([anOrder({ total: 500_000 })]);
    expect((await say(message)).output.outcome).toBe('clarifying');
    expect(refunds()).toEqual([]);
  });

  test.each([[['refund half', 'refund order W1001']], [['The $30 lid of order W1001 is broken', 'A refund please']]])(
    'that was a guess is still confirmed after another question: %j',
    async (messages) => {
      const { say, refunds } = await openDesk([anOrder(), kettle]);
      for (const message of messages) expect((await say(message)).output.outcome).toBe('clarifying');
      expect(refunds()).toEqual([]);
    },
  );

  test('with three decimals is confirmed, since they may be thousands', async () => {
    const { say, pending } = await openDesk([anOrder({ currency: 'KWD', total: 9_000_000 })]);
    expect((await say('refund KWD 5.125 of order W1001')).reply).toMatch(/^Shall I request a refund of KWD\s5\.125 /);
    await say('yes');
    expect(pending()).toMatchObject([{ amount: 5125 }]);
  });

  test('is told from an order with the same number', async () => {
    const { say, pending } = await openDesk([anOrder({ id: 'a', number: '20' }), anOrder({ id: 'b', number: '21' })]);
    await say('refund 20 of order 21');
    await say('refund $21 for order 20');
    expect(pending()).toMatchObject([
      { orderId: 'b', amount: 2000 },
      { orderId: 'a', amount: 2100 },
    ]);
  });
});

test.each([
  ['drops a sum that the rules cannot read', 'refund ten doubloons of order 50000', { orderId: '50000' }, '100.00'],
  ['misreads a sum', 'refund $20 of order 50000', { orderId: '50000', amount: 2 }, '20.00'],
  ['gives another order', 'refund order 50000', { orderId: 'W1001' }, '100.00'],
])('asks first when the model %s', async (_how, message, read, sum) => {
  const json = {
    intents: ['apply_refund'],
    amount: null,
    currency: null,
    answer: null,
    inferred: false,
    language: 'en',
    ...read,
  };
  const { say } = await openDesk([kettle, anOrder()], { model: scriptedModel([{ json }]) });
  expect((await say(message)).reply).toContain(`Shall I request a refund of $${sum} for order 50000?`);
});

test('refunds the order and the sum that were written, or asks, in any locale, currency and shape of id', async () => {
  const locales =
    'en en-IN en-ZA de de-CH fr fr-CA es es-MX pt-BR it nl sv da pl cs hu ru tr id vi ja ko zh hi ar-EG fa he th bn'.split(
      ' ',
    );
  const currencies = 'USD EUR GBP BRL JPY CNY INR CHF SEK PLN HUF IDR KRW KWD TND ZAR CAD MXN TRY VND'.split(' ');
  const shapes = [
    /^[1-9]\d{0,8}$/,
    /^#[1-9]\d{3}$/,
    /^[A-Z]{1,3}\d{1,6}$/,
    /^ORD-20\d\d-\d{1,5}$/,
    /^order_[0-9A-Z]{12}$/,
    /^\d{1,3}[-/. ]\d{3}$/,
    /^[a-f\d]{8}-[a-f\d]{4}$/,
    /^[A-Z]{6}$/,
  ];
  const sentences = [
    (sum: string, id: string) => `Please refund ${sum} of order ${id}.`,
    (sum: string, id: string) => `refund order ${id} ${sum}`,
    (sum: string, id: string) => `${id} refund ${sum}`,
    (sum: string, id: string) => `refund ${sum} ${id}`,
    (sum: string, id: string) => `I want ${sum} back for ${id}`,
    (sum: string, id: string) => `订单${id}请退款${sum}`,
  ];
  const cases = fc.record({
    names: fc
      .constantFrom(...shapes)
      .chain((shape) => fc.uniqueArray(fc.stringMatching(shape), { minLength: 3, maxLength: 3 })),
    asNumber: fc.boolean(),
    isOwn: fc.nat(5).map(Boolean),
    locale: fc.constantFrom(...locales),
    currency: fc.constantFrom(...currencies),
    currencyDisplay: fc.constantFrom('symbol', 'narrowSymbol', 'code', 'name'),
    trailingZeroDisplay: fc.constantFrom('auto', 'stripIfInteger'),
    amount: fc.tuple(fc.integer({ min: 1, max: 9999 }), fc.nat(4)).map(([digits, zeros]) => digits * 10 ** zeros),
    sentence: fc.constantFrom(...sentences),
  });

  const { shop, kit } = await openDesk([]);
  const samples = fc.sample(cases, { seed: 1, numRuns: 150 });
  let opened = 0;
  for (const [at, { names, asNumber, isOwn, locale, amount, sentence, ...style }] of samples.entries()) {
    const { currency } = style;
    const userId = `customer-${at}`;
    const [inHand = '', meant = '', stranger = ''] = names;
    const orders = [inHand, meant].map((name, index) =>
      anOrder({
        ...(asNumber ? { id: `id/${'xy'[index]}`, number: name } : { id: name }),
        customerId: userId,
        currency,
        total: 10 ** 12,
      }),
    );
    shop.orders.clear();
    for (const order of orders) shop.orders.set(order.id, order);
    const digits = decimalsOf(currency);
    const sum = (amount / 10 ** digits).toLocaleString(locale, {
      style: 'currency',
      minimumFractionDigits: digits,
      ...style,
    });
    const message = sentence(sum, isOwn ? meant : stranger);

    await kit.run({ userId, threadKey: userId, message: `Where is order ${inHand}?` });
    const { output, reply } = await kit.run({ userId, threadKey: userId, message });
    const refund = kit.runs.find(({ id }) => id === output.refundRunId);
    const expected = isOwn && refund ? { orderId: orders[1]?.id, amount, currency } : 'clarifying';
    expect({ message, names, reply, result: refund?.approvals[0]?.args ?? output.outcome }).toMatchObject({
      result: expected,
    });
    if (refund) opened += 1;
  }
  // Without this, a reader that always asked would pass.
  expect(opened).toBeGreaterThan(samples.length * 0.4);
});
