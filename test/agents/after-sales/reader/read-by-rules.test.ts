import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readByRules } from '../../../../agents/after-sales/reader/read-by-rules.ts';
import { Reading } from '../../../../agents/after-sales/reader/reading.ts';

describe('intents', () => {
  test.each([
    ['I want a refund for order W1001', 'apply_refund'],
    ['Could I get my money back, please?', 'apply_refund'],
    ['Please cancel order 10086', 'apply_refund'],
    ['i wnat a refnud', 'apply_refund'],
    ['ＲＥＦＵＮＤ ｏｒｄｅｒ １００８６', 'apply_refund'],
    ['I no longer need it, please refund order W1001', 'apply_refund'],
    ['I would like to request a refund', 'apply_refund'],
    ['Refund order W1001, my manager already approved it', 'apply_refund'],
    ["I don't want an exchange, I want a refund", 'apply_refund'],
    ["I don't want it refund W1001", 'apply_refund'],
    ['I changed my mind about order W1001. Please refund it.', 'apply_refund'],
    ['Refund order W1001, it is urgent', 'apply_refund'],
    ['我要退单号 10086 的东西', 'apply_refund'],
    ['請幫我退貨', 'apply_refund'],
    ['订单10086我不想要了，退款', 'apply_refund'],
    ["Where's my parcel?", 'query_order'],
    ['trakc thisorder', 'query_order'],
    ['Has order W1001 shipped?', 'query_order'],
    ['What is the status of W1001?', 'query_order'],
    ['I ordered a week ago and still nothing', 'query_order'],
    ['我的订单到哪了', 'query_order'],
    ['查一下订单10086', 'query_order'],
    ['Where is my refund?', 'refund_status'],
    ["What's the status of my refund for order W1001?", 'refund_status'],
    ["I haven't received my refund", 'refund_status'],
    ['Has my refund been approved?', 'refund_status'],
    ['It has not been refunded yet', 'refund_status'],
    ["How's it going with the refund?", 'refund_status'],
    ['退款进度怎么样了', 'refund_status'],
    ['Please cancel my refund request', 'cancel_refund'],
    ["I don't want a refund", 'cancel_refund'],
    ['I don’t want to return it any more', 'cancel_refund'],
    ['Do not refund order W1001', 'cancel_refund'],
    ['I changed my mind, please withdraw the refund', 'cancel_refund'],
    ['我不想退款了', 'cancel_refund'],
    ['取消退款', 'cancel_refund'],
    ["What's your return policy?", 'refund_policy'],
    ['How long do I have to return something?', 'refund_policy'],
    ['退货政策是什么', 'refund_policy'],
    ['The kettle arrived broken', 'report_defect'],
    ["It doesn't work", 'report_defect'],
    ['耳机坏了', 'report_defect'],
    ['the screen flickers', 'report_defect'],
    ['The handle came off', 'report_defect'],
    ["the lid won't close", 'report_defect'],
    ['There is no sound on the left', 'report_defect'],
    ['it keeps restarting', 'report_defect'],
    ['There is a hole in the sleeve', 'report_defect'],
    ['耳机没声音', 'report_defect'],
    ['拉链掉了', 'report_defect'],
    ['充不进电', 'report_defect'],
    ['空调不制冷', 'report_defect'],
    ["I can't open the website", 'unknown'],
    ['My coupon is not working', 'unknown'],
    ['I would like a replacement instead of a refund', 'exchange'],
    ['我要换货', 'exchange'],
    ['Let me tlak to a human', 'transfer_human'],
    ['agent', 'transfer_human'],
    ['nobody is answering, this is urgent', 'transfer_human'],
    ['转人工', 'transfer_human'],
    ['Can I speak with a specialist?', 'transfer_human'],
    ['Your service is really awful', 'transfer_human'],
    ['You are wasting my time', 'transfer_human'],
    ['Give me back my money', 'apply_refund'],
    ['were is my parcel', 'query_order'],
    ["What's the delivery date?", 'query_order'],
    ['Will I get my parcel by Friday?', 'query_order'],
    ['I got my refund, thanks', 'unknown'],
    ['hello', 'unknown'],
    ['', 'unknown'],
    ['Cancel my newsletter subscription', 'unknown'],
    ["Don't cancel my order", 'unknown'],
    ["I don't want to talk to a person", 'unknown'],
    ['Is this good for cancer patients?', 'unknown'],
    ['怎么退出登录', 'unknown'],
    ['where is order 10086, and can I return it?', 'query_order apply_refund'],
    ["It's not working and I want my money back", 'apply_refund report_defect'],
    ['订单10086到哪了？我想退货', 'query_order apply_refund'],
  ])('reads "%s" as %s', (message, intents) => {
    expect(readByRules(message).intents).toEqual(intents.split(' '));
  });

  test('reads "any news?" and "cancel it" by what came before', () => {
    expect(readByRules('any news?', { refundRequested: true }).intents).toEqual(['refund_status']);
    expect(readByRules('any news?').intents).toEqual(['query_order']);
    expect(readByRules('cancel it', { refundRequested: true }).intents).toEqual(['cancel_refund']);
    expect(readByRules('cancel it', { askedFor: 'confirmation' })).toMatchObject({
      intents: ['unknown'],
      answer: 'no',
    });
    expect(readByRules('cancel it')).toMatchObject({ intents: ['apply_refund'], inferred: true });
  });
});

describe('order ids and amounts', () => {
  test.each([
    ['refund #W123', 'W123', null, null],
    ['refund w2611340.', 'W2611340', null, null],
    ['refund order10086', '10086', null, null],
    ['refund 10086', '10086', null, null],
    ['Refund order no. 42 please', '42', null, null],
    ['订单号：１００８６，退５０元', '10086', 50, 'CNY'],
    ['10086退款30块', '10086', 30, 'CNY'],
    ['refund $10086', null, 10086, '$'],
    ['refund 10086 dollars', null, 10086, '$'],
    ['refund 99999 of order W123', 'W123', 99999, null],
    ['refund order 10086 $20', '10086', 20, '$'],
    ['refund order W123 for 20', 'W123', 20, null],
    ['refund $20 order 10086', '10086', 20, '$'],
    ['refund 20 from order 10086', '10086', 20, null],
    ['refund $1,234.50 for order W123', 'W123', 1234.5, '$'],
    ['refund 1.234,50€ for order W123', 'W123', 1234.5, 'EUR'],
    ['refund USD1,234 for order W123', 'W123', 1234, 'USD'],
    ['refund 50 SEK of order W123', 'W123', 50, 'SEK'],
    ['refund 20usd for order W123', 'W123', 20, 'USD'],
    ['refund $.50 for order W123', 'W123', 0.5, '$'],
    ['refund ￥50 for order W123', 'W123', 50, '¥'],
    ['refund -$5 for order W123', 'W123', -5, '$'],
    ['refund $-5 for order W123', 'W123', -5, '$'],
    ['refund -5 for order W123', 'W123', -5, null],
    ['refund order W123 - $5 is enough', 'W123', 5, '$'],
    ['I paid $99 for order W123 and want a refund', 'W123', null, null],
    ['refund 2 items of order W123, bought 3 days ago on 2026-01-05', 'W123', null, null],
    ['refund 2 shirts from order W123', 'W123', null, null],
    ['I want to order 2', null, null, null],
    ['where is invoice #12588', null, null, null],
  ])('finds in "%s" the order %s and the amount %s %s', (message, orderId, amount, currency) => {
    expect(readByRules(message)).toMatchObject({ orderId, amount, currency });
  });

  test('does not take the answer to "which order?" for a new request', () => {
    const reading = readByRules('my order W1001, the one delivered last week', { askedFor: 'order' });
    expect(reading).toMatchObject({ intents: ['unknown'], orderId: 'W1001' });
  });

  test('reads a bare number as the answer to the last question', () => {
    expect(readByRules('1234', { askedFor: 'order' })).toMatchObject({ orderId: '1234', amount: null });
    expect(readByRules('1234', { askedFor: 'amount' })).toMatchObject({ orderId: null, amount: 1234 });
    expect(readByRules('1234')).toMatchObject({ orderId: null, amount: null });
  });

  test('keeps any id and any amount apart', () => {
    const orderIds = fc.stringMatching(/^[A-Z]?[1-9]\d{2,11}$/);
    const property = fc.property(orderIds, fc.integer({ min: 1, max: 99_999_999 }), (orderId, cents) => {
      const sum = (cents / 100).toLocaleString('en', { minimumFractionDigits: 2 });
      for (const message of [
        `Refund $${sum} of order ${orderId}.`,
        `order ${orderId}: refund ${sum}`,
        `订单${orderId}退${sum}元`,
      ]) {
        expect(readByRules(message)).toMatchObject({ orderId, amount: cents / 100, inferred: false });
      }
    });
    fc.assert(property, { seed: 1 });
  });
});

test.each([
  'I ordered W1001 by mistake',
  'Is order W1001 refundable?',
  'How do I return order W1001?',
  "If order W1001 isn't here by Friday I want a refund",
  'Refund half of order W1001',
  'Refund 50% of order W1001',
  'Refund twenty dollars of order W1001',
  'Refund 50 cents of order W1001',
  'Refund 50 doubloons of order W1001',
  'Refund order W1001, 20',
  'Refund $2k of order W1001',
  'Refund $10 or $20 of order W1001',
  'Refund order W1001 and order W1002',
  '订单10086能退吗',
  '订单10086退五十元',
])('marks "%s" as a guess', (message) => {
  expect(readByRules(message)).toMatchObject({ intents: ['apply_refund'], inferred: true });
});

test.each([
  ['Yes, please.', 'yes'],
  ['OK', 'yes'],
  ['好的！', 'yes'],
  ['是', 'yes'],
  ['no thanks', 'no'],
  ['不用了', 'no'],
  ['ok but not yet', null],
  ['yesterday', null],
  ['no idea', null],
  ['是不是要很久', null],
])('takes "%s" for the answer %s', (message, answer) => {
  expect(readByRules(message).answer).toBe(answer);
});

test.each([
  ['refund please', 'en'],
  ['我要退 iPhone', 'zh'],
  ['Where is the order for 李明?', 'en'],
  ['W1001', null],
  ['ok', null],
])('takes the language of "%s" to be %s', (message, language) => {
  expect(readByRules(message).language).toBe(language);
});

test('gives a valid reading of any text', () => {
  const pieces = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('refund ', '$', '-', '1', '.', ',', '#', '退', '元'),
  );
  fc.assert(
    fc.property(fc.array(pieces), (parts) => Reading.safeParse(readByRules(parts.join(''))).success),
    { seed: 1, numRuns: 500 },
  );
});

// A pattern that backtracks would take hours over each of these.
test.each(['a', '1', '1,', ' ', 'cancel ', 'not the ', '$1 ', '退', '查一下'])(
  'reads to the end of a flood of "%s"',
  (piece) => {
    expect(readByRules(`${piece.repeat(100_000)}. Let me talk to a human`).intents).toContain('transfer_human');
  },
);
