import { describe, expect, test } from '@jest/globals';
import { ModelError } from 'holdpoint';
import { scriptedModel } from 'holdpoint/testing';
import { anOrder } from '../../support/shop.ts';
import { openDesk } from './desk.ts';

const reads = (reading: object) => ({
  json: {
    intents: ['apply_refund'],
    orderId: null,
    amount: null,
    currency: null,
    answer: null,
    inferred: false,
    language: 'en',
    ...reading,
  },
});

describe('with a model', () => {
  test('acts on what the model read, in one call, with the given prompt', async () => {
    const model = scriptedModel([reads({ orderId: '#w1001', amount: 25, currency: 'USD' })]);
    const { say, pending } = await openDesk([anOrder()], { model, prompt: 'Read it.' });
    await say('W1001 let me down. $25 would make us even.');
    expect(pending()).toMatchObject([{ orderId: 'W1001', amount: 2500 }]);
    expect(model.requests).toMatchObject([{ messages: [{ role: 'system', content: 'Read it.' }, { role: 'user' }] }]);
  });

  test.each([
    ['an order', 'I want my money back', { orderId: 'W1001' }],
    ['an amount', 'Refund order W1001', { orderId: 'W1001', amount: 7 }],
  ])('confirms %s that is not in the message', async (_what, message, reading) => {
    const { say, pending } = await openDesk([anOrder()], { model: scriptedModel([reads(reading)]) });
    expect((await say(message)).reply).toMatch(/^Shall I request/);
    expect(pending()).toEqual([]);
  });

  test.each([
    ['yes', [{ amount: 10_000 }]],
    ['no', []],
  ])('goes by a "%s" although the model repeats the question\'s wish and order', async (answer, requested) => {
    const echo = { orderId: 'W1001', amount: answer === 'yes' ? 100 : null, answer };
    const model = scriptedModel([reads({ orderId: 'W1001', inferred: true }), reads(echo)]);
    const { say, pending } = await openDesk([anOrder()], { model });
    await say('W1001 let me down');
    await say(answer);
    expect(pending()).toMatchObject(requested);
  });

  test('does not let the model turn yuan into dollars', async () => {
    const model = scriptedModel([reads({ orderId: 'W1001', amount: 50, currency: 'USD' })]);
    const { say, pending } = await openDesk([anOrder()], { model });
    expect((await say('Refund ¥50 of order W1001')).reply).toMatch(/paid in USD/);
    expect(pending()).toEqual([]);
  });

  test.each([
    ['is down', new ModelError('MODEL_FAILED', 'Down', { transient: true })],
    ['lists every intent', reads({ intents: ['apply_refund', 'exchange', 'transfer_human', 'unknown'] })],
    ['answers in prose', 'Sure, I have refunded it!'],
    ['invents an intent', reads({ intents: ['pay_now'] })],
  ])('reads by rules when the model %s', async (_how, turn) => {
    const { say } = await openDesk([anOrder()], { model: scriptedModel(() => turn) });
    expect((await say('Where is order W1001?')).reply).toMatch(/^Order W1001 was delivered/);
  });
});

describe('handing off', () => {
  test('happens at once on request, with a ticket, and then the agent is silent', async () => {
    const { say, shop } = await openDesk();
    await say('Where is order W1001?');
    const run = await say('I want to talk to a person');
    expect([run.output.outcome, run.thread.handoff?.reason]).toEqual(['handed_off', 'ASKED_FOR_PERSON']);
    expect(shop.ledger.tickets).toMatchObject([
      {
        kind: 'handoff',
        customerId: 'ada',
        orderId: 'W1001',
        summary: expect.stringContaining('Where is order W1001?'),
      },
    ]);

    const later = await say('Refund it');
    expect([later.reply, later.output.outcome, later.path]).toEqual([null, 'handed_off', []]);
  });

  test.each([
    [['hi', 'what', 'huh']],
    [['I want a refund', 'no idea which', 'the blue one']],
    [['Refund order W404', 'W405', 'W406']],
    [['I ordered W1001 by mistake', 'hmm', 'well']],
  ])('takes the place of a third question in a row: %j', async (messages) => {
    const { say } = await openDesk([anOrder(), anOrder({ id: 'W1002' })]);
    const outcomes: unknown[] = [];
    for (const message of messages) outcomes.push((await say(message)).output.outcome);
    expect(outcomes).toEqual(['clarifying', 'clarifying', 'handed_off']);
  });

  test('counts questions afresh after an answer', async () => {
    const { say } = await openDesk();
    for (const message of ['hi', 'what', 'Where is order W1001?', 'hi']) await say(message);
    expect((await say('what')).output.outcome).toBe('clarifying');
  });
});

describe('when the shop fails', () => {
  test("finds the order in the customer's list", async () => {
    const { say, shop } = await openDesk();
    shop.hooks.before = ({ route }) => (route === 'GET /orders' ? { status: 500 } : undefined);
    expect((await say('Where is order W1001?')).reply).toMatch(/was delivered/);
  });

  test('finds an order whose id has lower-case letters', async () => {
    const { say, pending } = await openDesk([anOrder({ id: 'ab123' })]);
    await say('Refund order ab123');
    expect(pending()).toMatchObject([{ orderId: 'ab123' }]);
  });

  test('says so, and the second time hands off without waiting for the ticket', async () => {
    const { say, shop, kit } = await openDesk();
    await shop.stop();
    expect((await say('Refund order W1001')).reply).toMatch(/^I can't reach our order system/);

    const run = await say('Refund order W1001');
    expect([run.status, run.output.outcome]).toEqual(['succeeded', 'handed_off']);
    expect(run.thread.handoff?.summary).toMatch(
      /"find_order" failed again with SHOP_UNAVAILABLE.*user: Refund order W1001/s,
    );
    expect(kit.runs.at(-1)?.path).toEqual(['file_ticket']);
  });

  test('still says what it did before the failure', async () => {
    const { say, shop } = await openDesk();
    await say('Refund order W1001');
    await shop.stop();
    const run = await say('Cancel my refund. Where is my order?');
    expect(run.output.outcome).toBe('refund_withdrawn');
    expect(run.reply).toMatch(/is withdrawn.*can't reach/);
  });
});
