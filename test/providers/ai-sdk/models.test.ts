import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import { describe, expect, test } from '@jest/globals';
import { trace } from '@opentelemetry/api';
import { tracing } from '@opentelemetry/sdk-node';
import { defineAgent, defineConfig, toolLoop, z, type Context } from 'holdpoint';
import { testKit } from 'holdpoint/testing';
import { createModels } from '../../../providers/create-models.ts';
import type { ModelRequest, ModelSettings } from '../../../sdk/models/model.ts';
import { InMemoryRunner } from '../../../testing/in-memory/runner.ts';
import { submitTo } from '../../../testing/test-kit.ts';
import { agentOf, anEffect, start } from '../../engine/one-node.ts';
import { startModelServer } from '../../support/model-server.ts';
import { HELLO, useModelServer } from '../openai/ask-once.ts';
import { PROVIDERS, useStandIn, type Answer, type ProviderName, type Reply } from './stand-ins.ts';

const { play, requests } = useStandIn();
const chat = useModelServer();

const modelOf = (settings: ModelSettings) => createModels({ default: settings }, {}).get('default')!;

function connect(model: ModelSettings['model'], settings: ModelSettings = {}) {
  const made = modelOf({ model, ...settings });
  const tokens: string[] = [];
  const completion = { signal: new AbortController().signal, onToken: (text: string) => void tokens.push(text) };
  return {
    tokens,
    complete: (request: Partial<ModelRequest> = {}) => made.complete({ ...HELLO, ...request }, completion),
  };
}

const HI = { words: ['Hi'] };
const PAY = { name: 'pay', args: '{"amount":5}' };
const TOOLS = [{ name: 'pay', description: 'Pays.', parameters: { type: 'object', properties: {} } }];
const PNG = 'iVBORw0KGgoAAAANSUhEUg==';

describe.each(Object.keys(PROVIDERS) as ProviderName[])('a model of %s', (provider) => {
  test('streams its text, and is priced from the table with its cached tokens at less', async () => {
    const { complete, tokens } = connect(play(provider, [{ words: ['Grüß ', '你好'] }]));
    const { message, usage } = await complete();
    expect([message.content, tokens]).toEqual(['Grüß 你好', ['Grüß ', '你好']]);
    const [input, cached, output] = { google: [0.5, 0.05, 3], bedrock: [3.3, 0.33, 16.5] }[provider as string] ?? [
      3, 0.3, 15,
    ];
    const costUsd = expect.closeTo((400 * input! + 600 * cached! + 50 * output!) / 1e6, 9);
    expect(usage).toEqual({ inputTokens: 1000, outputTokens: 50, costUsd });
  });

  test('runs a tool loop through an approval, and gets its signed reasoning back', async () => {
    const pay = anEffect('pay', { approval: true });
    const model = modelOf({ model: play(provider, [{ thought: 'It is due.', call: PAY }, { words: ['Paid.'] }]) });
    const agent = defineAgent({ name: 'clerk', graph: toolLoop({ system: 'Pay.', tools: [pay] }) });
    const run = await testKit(agent, { model }).run({ message: 'Pay 5.' });
    expect([run.approvals.length, pay.amounts()]).toEqual([1, []]);
    expect([(await run.approve()).reply, pay.amounts(), requests.length]).toEqual(['Paid.', [5], 2]);
    expect(requests[1]?.text).toMatch(/It is due\..*"signed"/);
  });

  test('gives a structured answer', async () => {
    const model = modelOf({ model: play(provider, [{ words: ['{"mood":', '"calm"}'] }]) });
    const run = await start((ctx) => ctx.model({ ...HELLO, schema: z.object({ mood: z.enum(['calm']) }) }), { model });
    expect([run.error, run.output.result, requests.length]).toEqual([null, { mood: 'calm' }, 1]);
  });

  test.each<[Answer['ending'], string, boolean]>([
    ['length', 'MODEL_CUT_OFF', false],
    ['filtered', 'MODEL_REFUSED', false],
    [null, 'STREAM_CUT', true],
  ])('gives no call of an answer whose ending is %s', async (ending, code, transient) => {
    const { complete } = connect(play(provider, [{ call: PAY, ending }]));
    await expect(complete({ tools: TOOLS })).rejects.toMatchObject({ code, transient });
  });

  test('takes a history that it would refuse as it is stored', async () => {
    const call = { id: 'functions.pay:0', function: { name: 'pay', arguments: '{oops' } };
    const turn: ModelRequest['messages'] = [
      {
        role: 'assistant',
        content: '',
        tool_calls: [call],
        provider: { model: 'other', parts: [{ type: 'reasoning', text: 'Theirs' }] },
      },
      { role: 'tool', tool_call_id: call.id, content: '' },
    ];
    const messages: ModelRequest['messages'] = [
      ...turn,
      { role: 'system', content: 'A late instruction.' },
      { role: 'user', content: '' },
      { role: 'assistant', content: ' ' },
      { role: 'user', content: [{ type: 'image', mimeType: 'image/png', data: PNG }] },
      ...turn,
    ];
    await connect(play(provider, [HI])).complete({ messages, tools: TOOLS });
    const [{ body, text }] = requests as [(typeof requests)[0]];
    expect(body.messages ?? body.contents).toMatchObject({ 0: { role: 'user' } });
    expect(text).toContain('A late instruction.');
    expect(text).toContain(`"${PNG}"`);
    expect(text).not.toMatch(/Theirs|functions\.pay|"(text|content)":" ?"/);
    if (provider === 'google') expect(text).toContain('skip_thought_signature_validator');
    else expect(new Set(text.match(/functions_pay_\w+/g)).size).toBe(2);
  });
});

const anthropicError = (status: number, type: string, message = 'No.') => ({
  status,
  body: { type: 'error', error: { type, message } },
});
const googleError = (code: number, status: string, message: string) => ({
  status: code,
  body: { error: { code, status, message } },
});
const midStream = (type: string) => ({
  events: [...PROVIDERS.anthropic.events({ ...HI, ending: null }), anthropicError(200, type).body],
});

test.each<[ProviderName, string, boolean, Reply]>([
  ['anthropic', 'MODEL_UNAUTHORIZED', false, anthropicError(401, 'authentication_error')],
  ['anthropic', 'MODEL_UNAVAILABLE', true, anthropicError(529, 'overloaded_error')],
  ['anthropic', 'MODEL_UNAVAILABLE', true, midStream('overloaded_error')],
  ['anthropic', 'MODEL_REQUEST_INVALID', false, anthropicError(404, 'not_found_error')],
  ['anthropic', 'CONTEXT_OVERFLOW', false, anthropicError(400, 'invalid_request_error', 'prompt is too long: 9 > 8')],
  [
    'anthropic',
    'QUOTA_EXCEEDED',
    false,
    anthropicError(400, 'invalid_request_error', 'Your credit balance is too low'),
  ],
  ['anthropic of ai 7', 'RATE_LIMITED', true, anthropicError(429, 'rate_limit_error')],
  ['anthropic of ai 7', 'RATE_LIMITED', true, midStream('rate_limit_error')],
  ['google', 'MODEL_UNAUTHORIZED', false, googleError(400, 'INVALID_ARGUMENT', 'API key not valid.')],
  ['google', 'RATE_LIMITED', true, googleError(429, 'RESOURCE_EXHAUSTED', 'Slow down.')],
  ['google', 'INVALID_TOOL_USE', false, { events: [{ candidates: [{ finishReason: 'MALFORMED_FUNCTION_CALL' }] }] }],
  ['google', 'INVALID_TOOL_USE', false, { call: { name: 'pay', args: '{"id":1830000000000000123}' } }],
  ['bedrock', 'CONTEXT_OVERFLOW', false, { status: 400, body: { message: 'Input is too long for requested model.' } }],
  ['bedrock', 'MODEL_UNAVAILABLE', true, { events: [{ internalServerException: { message: 'Oops.' } }] }],
])('a failure of %s is %s, after one request', async (provider, code, transient, reply) => {
  await expect(connect(play(provider, [reply])).complete()).rejects.toMatchObject({
    name: 'ModelError',
    code,
    transient,
  });
  expect(requests).toHaveLength(1);
});

test('honours Retry-After', async () => {
  const limited = { ...anthropicError(429, 'rate_limit_error'), headers: { 'retry-after': '7' } };
  await expect(connect(play('anthropic', [limited])).complete()).rejects.toMatchObject({ retryAfterMs: 7000 });
});

test('names a server that is down, and options that the provider refuses', async () => {
  const gone = await startModelServer();
  await gone.close();
  await expect(
    connect(createAnthropic({ baseURL: gone.url, apiKey: 'key' })('claude')).complete(),
  ).rejects.toMatchObject({
    code: 'MODEL_UNAVAILABLE',
    message: expect.stringContaining('ECONNREFUSED'),
  });
  const providerOptions = { anthropic: { thinking: 'a lot' } };
  await expect(connect(play('anthropic', [])).complete({ providerOptions })).rejects.toMatchObject({
    code: 'MODEL_REQUEST_INVALID',
    message: expect.stringContaining('provider options'),
  });
});

test('hands over to its backup when it is down', async () => {
  chat.server().play(['From the backup.']);
  const down = anthropicError(529, 'overloaded_error');
  const models = createModels(
    {
      default: { model: play('anthropic', [down, down]), backup: 'spare' },
      spare: { model: 'm', baseUrl: chat.server().url },
    },
    {},
  );
  const agent = defineAgent({ name: 'chat', graph: toolLoop() });
  const run = await testKit(agent, { models: Object.fromEntries(models) }).run({ message: 'Hello' });
  expect([run.reply, requests.length]).toEqual(['From the backup.', 2]);
});

test("sends a call's choice of tool, headers and provider options over the model's own, and stores no secret", async () => {
  const model = modelOf({
    model: play('anthropic', [{ call: PAY }]),
    headers: { 'X-Team': 'all', 'x-region': 'eu' },
    providerOptions: { anthropic: { disableParallelToolUse: true } },
  });
  const agent = agentOf((ctx) =>
    ctx.model({
      ...HELLO,
      tools: TOOLS,
      toolChoice: { type: 'tool', toolName: 'pay' },
      topK: 5,
      headers: { 'x-team': 'secret-1' },
      providerOptions: { anthropic: { metadata: { userId: 'secret-2' } } },
    }),
  );
  const runner = new InMemoryRunner([agent], new Map([['default', model]]), undefined, true);
  await submitTo(runner, { agent: agent.name });
  expect(requests[0]).toMatchObject({
    headers: { 'x-team': 'secret-1', 'x-region': 'eu' },
    body: {
      top_k: 5,
      tool_choice: { type: 'tool', name: 'pay', disable_parallel_tool_use: true },
      metadata: { user_id: 'secret-2' },
    },
  });
  expect(JSON.stringify(runner.runs[0]?.calls)).toMatch(/^(?!.*secret).*toolChoice/);
});

test.each<[ProviderName, string, object]>([
  ['anthropic', 'claude-sonnet-4-5', { thinking: { type: 'enabled', budget_tokens: 2048 } }],
  ['anthropic', 'claude-opus-4-7', { thinking: { type: 'adaptive' }, output_config: { effort: 'low' } }],
  ['anthropic of ai 7', 'claude-opus-4-7', { thinking: { type: 'adaptive' }, output_config: { effort: 'low' } }],
  ['google', 'gemini-2.5-flash', { generationConfig: { thinkingConfig: { thinkingBudget: 2048 } } }],
  ['google', 'gemini-3-flash-preview', { generationConfig: { thinkingConfig: { thinkingLevel: 'low' } } }],
  ['bedrock', PROVIDERS.bedrock.modelId, { additionalModelRequestFields: { thinking: { budget_tokens: 2048 } } }],
  ['bedrock', 'openai.gpt-oss-120b-1:0', { additionalModelRequestFields: { reasoning_effort: 'low' } }],
])('tells %s the reasoning effort as %s takes it', async (provider, modelId, body) => {
  await connect(play(provider, [HI], modelId)).complete({ reasoningEffort: 'low' });
  expect(requests[0]?.body).toMatchObject(body);
});

test("counts what OpenAI's provider misses of another server's usage", async () => {
  const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 190 };
  chat
    .server()
    .play([{ events: [{ choices: [{ index: 0, delta: { content: 'Hi' }, finish_reason: 'stop' }], usage }] }]);
  const model = createOpenAI({ baseURL: chat.server().url, apiKey: 'key' }).chat('o3');
  const answer = await connect(model, { price: { input: 0, output: 1 } }).complete({ reasoningEffort: 'high' });
  expect(answer.usage).toEqual({ inputTokens: 10, outputTokens: 180, costUsd: 180 / 1e6 });
  expect(chat.server().requests[0]?.reasoning_effort).toBe('high');
});

test('answers without a file that the provider cannot take, and says so to the model', async () => {
  const content = [{ type: 'image_url', image_url: { url: `${chat.server().url}/photo.png` } }];
  await connect(play('bedrock', [HI])).complete({ messages: [{ role: 'user', content }] });
  expect(requests.map(({ text }) => text.includes('could not be shown'))).toEqual([true]);
});

test('says what is wrong with a provider in place of a model, an old model, and a key beside one', () => {
  const agents = [defineAgent({ name: 'chat', graph: toolLoop() })];
  const config = (settings: object) => () => defineConfig({ agents, models: { default: settings } });
  expect(config({ model: createAnthropic() })).toThrow(/models\.default\.model.*language model/);
  expect(config({ model: { specificationVersion: 'v2', doStream() {} } })).toThrow('AI SDK 6 or 7');
  expect(config({ model: play('anthropic', []), apiKey: 'key' })).toThrow('Give them to its provider.');
});

test("counts towards a run's budget, and has a span that names its provider", async () => {
  const exporter = new tracing.InMemorySpanExporter();
  trace.setGlobalTracerProvider(
    new tracing.BasicTracerProvider({ spanProcessors: [new tracing.SimpleSpanProcessor(exporter)] }),
  );
  const model = modelOf({ model: play('google', [HI, HI]) });
  const twice = (ctx: Context) => ctx.model(HELLO).then(() => ctx.model(HELLO));
  const run = await start(twice, { model, agent: { limits: { tokens: 1000 } } }).finally(() => trace.disable());
  expect([run.error?.code, requests.length]).toEqual(['TOKEN_LIMIT', 1]);
  expect(exporter.getFinishedSpans()).toMatchObject([
    {
      name: 'chat gemini-3-flash-preview',
      attributes: { 'gen_ai.provider.name': 'gcp.gemini', 'gen_ai.usage.input_tokens': 1000 },
    },
  ]);
});
