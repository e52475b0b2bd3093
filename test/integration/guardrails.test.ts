import { afterAll, expect, test } from '@jest/globals';
import { cardNumbers, defineAgent, patterns, toolLoop, type Message } from 'holdpoint';
import { testKit, scriptedModel } from 'holdpoint/testing';
import { followRun } from '../support/events.ts';
import { startModelServer } from '../support/model-server.ts';
import { latch, lineAgent } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';

const CARD = '4242 4242 4242 4242';
const rules = [
  cardNumbers(),
  patterns(['forbidden'], { name: 'taboo', action: 'block' }),
  patterns(['lawyer'], { name: 'legal', action: 'hand-off' }),
];
const guarded = { guardrails: { input: rules, output: rules }, fallback: 'I cannot help with that here.' };

const model = await startModelServer();
afterAll(() => model.close());
const chat = defineAgent({ name: 'chat', graph: toolLoop({}), ...guarded });
const stack = useStack({
  env: model.env,
  config: {
    agents: [
      chat,
      lineAgent(
        'asks',
        { ask: async (_state, ctx) => ({ log: [await ctx.interrupt(`Is it ${CARD}?`, { to: 'user' })] }) },
        guarded,
      ),
      lineAgent(
        'touchy',
        { work: () => {} },
        { ...guarded, breaker: { failures: 2, windowMs: 3_600_000, cooldownMs: 3_600_000 } },
      ),
    ],
  },
});

const hitsOf = async (id: string) =>
  (await stack.audit(id)).filter(({ action }) => action === 'guardrail.hit').map(({ detail }) => detail);
const saidIn = async (threadId: string) =>
  ((await stack.thread(threadId)).state.messages as Message[]).map(({ content }) => content);

/** Has the model stream this text, a few characters at a time, to a reader that is listening. */
async function streamAnswer(text: string) {
  const listening = latch();
  const events = [
    ...text.match(/.{1,3}/g)!.map((content) => ({ choices: [{ index: 0, delta: { content } }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] },
    '[DONE]',
  ];
  model.play(() => listening.passed.then(() => ({ events })));
  const { id } = await stack.submit({ agent: 'chat', message: 'Hello' });
  const stream = await followRun(stack, id);
  await stream.hears('status');
  listening.open();
  await stream.over;
  return {
    run: await stack.read(id),
    tokens: stream
      .of('token')
      .map(({ data }) => data.text)
      .join(''),
  };
}

test('a card number in a message is never stored, logged or sent to the model', async () => {
  model.play(['Noted.']);
  const run = await stack.run({ agent: 'chat', message: `My card is ${CARD}.` });
  expect(await saidIn(run.threadId)).toEqual(['My card is [redacted].', 'Noted.']);
  expect(await hitsOf(run.id)).toEqual([{ name: 'card-number', action: 'redact', side: 'input' }]);
  expect(
    JSON.stringify([run, await stack.steps(run.id), await stack.audit(run.id), stack.logs, model.requests]),
  ).not.toContain(CARD);
});

test('a blocked message fails its run with the fallback reply, and reaches no model, on a retry either', async () => {
  model.play([]);
  const run = await stack.run({ agent: 'chat', message: 'Something forbidden' });
  expect(run).toMatchObject({ status: 'failed', error: { code: 'GUARDRAIL_BLOCKED' }, reply: guarded.fallback });
  expect(await stack.post(`/v1/runs/${run.id}/retry?wait=30`)).toMatchObject({ status: 'failed' });
  expect(model.requests).toEqual([]);
});

test('a card number is found across the parts of a message', async () => {
  model.play(['Noted.']);
  const content = ['4242 4242 ', '4242 4242'].map((text) => ({ type: 'text', text }));
  const run = await stack.run({ agent: 'chat', input: { messages: [{ role: 'user', content }] } });
  expect((await saidIn(run.threadId))[0]).toEqual([{ type: 'text', text: '[redacted]' }]);
});

test('a message can hand its thread to staff', async () => {
  const run = await stack.run({ agent: 'chat', message: 'I will call my lawyer' });
  expect(run).toMatchObject({ status: 'succeeded', reply: guarded.fallback, handoffId: expect.any(String) });
  expect(await saidIn(run.threadId)).toEqual(['I will call my [redacted]', guarded.fallback]);
});

test('an answer is masked in its tokens as in its reply', async () => {
  const { run, tokens } = await streamAnswer(`Your card is ${CARD}, I think.`);
  expect([tokens, run.reply]).toEqual(Array(2).fill('Your card is [redacted], I think.'));
});

test.each([
  ['forbidden', 'failed', ['Hello']],
  ['lawyer', 'succeeded', ['Hello', guarded.fallback]],
])('an answer that says "%s" is neither streamed nor kept', async (word, status, said) => {
  const { run, tokens } = await streamAnswer(`${'Well. '.repeat(50)}A ${word} thing, and more.`);
  expect(tokens).toMatch(/^Well\. [Wel. A]*$/);
  expect(run).toMatchObject({ status, reply: guarded.fallback });
  expect(await saidIn(run.threadId)).toEqual(said);
  expect(await hitsOf(run.id)).toMatchObject([{ side: 'output' }]);
});

test("a user's answer to a question is screened, as a message or through resume", async () => {
  const { id, threadId, interrupts } = await stack.run({ agent: 'asks' });
  expect(interrupts[0]?.value).toBe('Is it [redacted]?');
  expect((await stack.send('POST', '/v1/runs', { agent: 'asks', threadId, message: 'forbidden' })).body.code).toBe(
    'GUARDRAIL_BLOCKED',
  );
  const resumed = await stack.post(`/v1/runs/${id}/resume?wait=30`, {
    interruptId: interrupts[0]?.id,
    value: { card: CARD },
  });
  expect(resumed).toMatchObject({ output: { log: [{ card: '[redacted]' }] } });
  expect(await hitsOf(id)).toMatchObject([{ name: 'taboo' }, { name: 'card-number' }]);
});

test("hits count toward the agent's breaker", async () => {
  for (const _ of [1, 2]) expect((await stack.run({ agent: 'touchy', message: CARD })).handoffId).toBeNull();
  expect((await stack.run({ agent: 'touchy', message: 'Hello' })).handoffId).not.toBeNull();
});

test('the test kit applies guardrails too', async () => {
  const kit = testKit(chat, { model: scriptedModel([`It is ${CARD}`]) });
  expect((await kit.run({ message: 'Hello' })).reply).toBe('It is [redacted]');
  expect((await kit.run({ message: 'forbidden' })).error?.code).toBe('GUARDRAIL_BLOCKED');
});
