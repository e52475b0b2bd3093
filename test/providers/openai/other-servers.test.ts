import { describe, expect, test } from '@jest/globals';
import { z } from 'holdpoint';
import { createModels } from '../../../providers/create-models.ts';
import type { ModelRequest, ModelSettings } from '../../../sdk/models/model.ts';
import { start } from '../../engine/one-node.ts';
import type { Reply } from '../../support/model-server.ts';
import { HELLO, useModelServer } from './ask-once.ts';

const { connect, askOnce, server } = useModelServer();

const delta = (fields: object) => ({ choices: [{ index: 0, delta: fields }] });
const finish = { choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] };
const refusal = (message: string) => ({ status: 400, body: { error: { message } } });
const TOOLS = [{ name: 'pay', description: '', parameters: { type: 'object' } }];

describe('reasoning', () => {
  const text = (more: object) => ({ type: 'reasoning.text', format: 'claude', index: 0, ...more });
  const encrypted = (data: string) => ({ type: 'reasoning.encrypted', index: 0, data });
  const summary = (index: number, said: string) => ({ type: 'reasoning.summary', index, summary: said });
  const fragments = [
    ...[{ text: 'Let ', signature: '' }, { text: 'me.' }, { signature: 'one' }].map(text),
    ...[{ text: 'Again.' }, { text: null, signature: 'two' }].map(text),
    summary(0, 'A'),
    summary(0, 'B'),
    summary(1, 'C'),
    encrypted('x'),
    encrypted('y'),
  ];
  const whole = [
    text({ text: 'Let me.', signature: 'one' }),
    text({ text: 'Again.', signature: 'two' }),
    summary(0, 'AB'),
    summary(1, 'C'),
    encrypted('x'),
    encrypted('y'),
  ];

  test('that comes in fragments is merged, also where it was stored so', async () => {
    const { message } = await askOnce({
      events: [...fragments.map((one) => delta({ reasoning_details: [one] })), finish],
    });
    expect(message.provider?.reasoning_details).toEqual(whole);
    const { complete, requests } = connect(['Hi']);
    await complete({
      messages: [message, { ...message, provider: { ...message.provider, reasoning_details: fragments } }],
    });
    expect(requests[0]?.messages).toMatchObject([{ reasoning_details: whole }, { reasoning_details: whole }]);
  });

  test.each([
    ['The `reasoning_content` in the thinking mode must be passed back to the API.', /"reasoning_content":"[^"]/],
    ['Function call is missing a thought_signature in functionCall parts.', /"skip_thought_signature_validator"/],
  ])('is made up for in a loop that another model began, after: %s', async (complaint, wanted) => {
    const { complete, requests } = connect([]);
    server().play((request) => (wanted.test(JSON.stringify(request.messages[1])) ? 'Done.' : refusal(complaint)));
    const messages: ModelRequest['messages'] = [
      ...HELLO.messages,
      { role: 'assistant', tool_calls: [{ id: 'a', function: { name: 'pay', arguments: '{}' } }] },
      { role: 'tool', tool_call_id: 'a', content: 'Paid.' },
    ];
    for (const _turn of [1, 2]) expect((await complete({ messages })).message.content).toBe('Done.');
    expect(requests).toHaveLength(3);
  });
});

const price = { input: 2, output: 10, cacheRead: 1, cacheWrite: 3 };
test.each<[object, ModelSettings, number, number, number]>([
  [{ total_tokens: 275 }, { price }, 100, 175, 200 + 1750],
  [{ total_tokens: 105, completion_tokens_details: { reasoning_tokens: 4 } }, { price }, 100, 5, 200 + 50],
  [{ prompt_tokens_details: { cached_tokens: 20, cache_write_tokens: 70 } }, { price }, 100, 5, 20 + 20 + 210 + 50],
  [{ cache_creation_input_tokens: 900 }, { price }, 1000, 5, 200 + 2700 + 50],
  [{ prompt_tokens_details: { cache_write_tokens: 100 } }, { model: 'claude-sonnet-4-5' }, 100, 5, 375 + 75],
])('counts a usage with %j', async (more, settings, inputTokens, outputTokens, millionths) => {
  const usage = { prompt_tokens: 100, completion_tokens: 5, ...more };
  const answer = await connect([{ events: [delta({ content: 'Hi' }), { ...finish, usage }] }], settings).complete();
  expect(answer.usage).toEqual({ inputTokens, outputTokens, costUsd: expect.closeTo(millionths / 1e6, 12) });
});

test.each<[string, (request: { messages: unknown; stream?: boolean }) => Reply]>([
  [
    'ignores the format',
    ({ messages }) => (JSON.stringify(messages).includes('mood') ? { json: { mood: 'calm' } } : 'Calm.'),
  ],
  [
    'answers only in a stream',
    ({ stream }) =>
      stream
        ? { json: { mood: 'calm' } }
        : refusal('parameter.enable_thinking must be set to false for non-streaming calls'),
  ],
])('gets a structured answer, with no repair, from a server that %s', async (_kind, script) => {
  server().play(script);
  const model = createModels({ default: { model: 'qwen3', baseUrl: server().url } }, {}).get('default');
  const run = await start((ctx) => ctx.model({ ...HELLO, schema: z.object({ mood: z.string() }) }), { model });
  expect(run.output.result).toEqual({ mood: 'calm' });
  expect(
    server()
      .requests.at(-1)
      ?.messages.map(({ role }) => role),
  ).toEqual(['system', 'user']);
});

test.each(['', '/'])("keeps a base URL's query a query, after a path that ends in '%s'", async (slash) => {
  const baseUrl = `${server().url}/deployments/gpt${slash}?api-version=2024-10-21`;
  const { complete, requests } = connect(['Hi'], { baseUrl, apiKey: 'key' });
  await complete();
  expect(requests[0]).toMatchObject({
    path: '/v1/deployments/gpt/chat/completions?api-version=2024-10-21',
    headers: { 'api-key': 'key' },
  });
});

describe("a call's own options", () => {
  const options: ModelRequest = {
    ...HELLO,
    tools: TOOLS,
    toolChoice: { type: 'tool', toolName: 'pay' },
    reasoningEffort: 'low',
    topP: 0.5,
    headers: { 'x-team': 'billing' },
    providerOptions: { openai: { serviceTier: 'flex', model: 'another' }, anthropic: { speed: 'fast' } },
  };
  const common = { model: 'test-model', top_p: 0.5, service_tier: 'flex', headers: { 'x-team': 'billing' } };

  test.each<[ModelSettings['protocol'], object]>([
    ['chat', { tool_choice: { type: 'function', function: { name: 'pay' } }, reasoning_effort: 'low' }],
    ['responses', { tool_choice: { type: 'function', name: 'pay' }, reasoning: { effort: 'low' } }],
  ])('reach a server of the %s protocol', async (protocol, fields) => {
    const { complete, requests } = connect([{ status: 500 }], { protocol });
    await expect(complete(options)).rejects.toThrow('HTTP 500');
    expect(requests[0]).toMatchObject({ ...common, ...fields });
    expect(requests[0]).not.toHaveProperty('speed');
  });

  test('do without an effort on a model that cannot reason', async () => {
    const { complete, requests } = connect([refusal('Unrecognized request argument supplied: reasoning_effort'), 'Hi']);
    await complete(options);
    expect(requests.map((request) => request.reasoning_effort)).toEqual(['low', undefined]);
  });

  test.each([
    [{ tools: TOOLS, toolChoice: { type: 'tool', toolName: 'pays' } }, 'Did you mean "pay"?'],
    [{ toolChoice: 'required' }, 'there are no tools'],
    [{ reasoningEffort: 'huge' }, 'reasoningEffort'],
    [{ headers: { 'x-name': 'two\nlines' } }, 'headers.x-name'],
  ])('are refused by name when they are %j', async (given: object, cause) => {
    const run = await start((ctx) => ctx.model({ ...HELLO, ...given }));
    expect(run.error).toMatchObject({ code: 'MODEL_REQUEST_INVALID', message: expect.stringContaining(cause) });
  });
});
