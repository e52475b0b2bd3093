import { describe, expect, test } from '@jest/globals';
import type { ModelRequest } from '../../../sdk/models/model.ts';
import type { Reply } from '../../support/model-server.ts';
import { until } from '../../support/until.ts';
import { HELLO, useModelServer } from './ask-once.ts';

const { connect, askOnce } = useModelServer();

const delta = (fields: object) => ({ choices: [{ index: 0, delta: fields }] });
const finish = (finish_reason = 'stop') => ({ choices: [{ index: 0, delta: {}, finish_reason }] });
const usage = { choices: [], usage: { prompt_tokens: 7, completion_tokens: 3 } };
const fragment = (place: object, name?: string, args?: unknown) =>
  delta({ tool_calls: [{ ...place, function: { name, arguments: args } }] });
const FORMAT = { type: 'object', properties: {}, required: [], additionalProperties: false };

describe('an answer', () => {
  test('streams its text, and reports the tokens of a last chunk that has no choices', async () => {
    const { complete, tokens, requests } = connect([
      { events: [{ choices: [] }, delta({ content: 'Grüß ' }), delta({ content: '你好' }), finish(), usage, '[DONE]'] },
    ]);
    expect(await complete()).toEqual({
      message: { role: 'assistant', content: 'Grüß 你好' },
      usage: { inputTokens: 7, outputTokens: 3, costUsd: null },
    });
    expect(tokens).toEqual(['Grüß ', '你好']);
    expect(requests[0]).toMatchObject({ path: '/v1/chat/completions', stream_options: { include_usage: true } });
  });

  test.each<[string, Reply]>([
    ['plain JSON', { status: 200, body: { choices: [{ message: { content: 'Hi' } }] } }],
    ['a stream with no finish reason', { events: [delta({ content: 'Hi', refusal: '', tool_calls: null }), '[DONE]'] }],
    ['a stream with no end marker', { events: [delta({ content: 'Hi' }), finish()] }],
    ['a stream that breaks after its finish reason', { events: [delta({ content: 'Hi' }), finish()], after: 'cut' }],
    ['a stream left open after its end marker', { events: [delta({ content: 'Hi' }), '[DONE]'], after: 'hang' }],
    [
      'content in parts',
      { events: [delta({ content: [{ type: 'thinking' }, { type: 'text', text: 'Hi' }] }), finish()] },
    ],
    [
      'the first of two choices',
      { events: [{ choices: [{ index: 1, delta: { content: 'No' } }] }, delta({ content: 'Hi' }), finish()] },
    ],
  ])('is read from %s', async (_kind, reply) => {
    expect(await askOnce(reply)).toEqual({ message: { role: 'assistant', content: 'Hi' }, usage: null });
  });

  test('that is structured gives no tokens, even when the server streams it', async () => {
    const { complete, tokens, requests } = connect([{ events: [delta({ content: '{}' }), finish()] }]);
    expect((await complete({ ...HELLO, format: FORMAT })).message.content).toBe('{}');
    expect(tokens).toEqual([]);
    expect(requests[0]?.response_format).toMatchObject({ json_schema: { schema: FORMAT, strict: true } });
  });

  test("ends with the signal's reason when it is aborted", async () => {
    const { complete, tokens } = connect([{ events: [delta({ content: 'Hi' })], after: 'hang' }]);
    const controller = new AbortController();
    const answer = complete(HELLO, controller.signal);
    await until(() => tokens.length);
    controller.abort(new Error('Time is up.'));
    await expect(answer).rejects.toThrow('Time is up.');
  });
});

describe('two streamed calls stay intact and distinct', () => {
  const [first, second] = ['{"n":{"m":1}}', '{"n":2}'];
  const inPieces = (a: object, more: object, b: object, name?: string) => [
    fragment(a, 'pay', '{"n":'),
    fragment(more, name, '{"m":1}}'),
    fragment(b, 'pay', second),
  ];

  test.each([
    ['with no index', inPieces({ id: 'a' }, {}, { id: 'b' })],
    ['with no index and no id', inPieces({}, {}, {})],
    ['with one index for both', inPieces({ index: 0, id: 'a' }, { index: 0 }, { index: 0, id: 'b' })],
    ['with empty ids', inPieces({ index: 0, id: '' }, { index: 0, id: '' }, { index: 1, id: '' })],
    ['with one id for both', inPieces({ index: 0, id: 'a' }, { index: 0 }, { index: 1, id: 'a' })],
    ['with one id and no index', inPieces({ id: 'a' }, { id: 'a' }, { id: 'a' })],
    ['with the name on every fragment', inPieces({ index: 0, id: 'a' }, { index: 0, id: 'a' }, { index: 1 }, 'pay')],
    ['with an empty name later', inPieces({ index: 0, id: 'a' }, { index: 0, id: '' }, { index: 1, id: 'b' }, '')],
    [
      'interleaved',
      [fragment({ index: 0 }, 'pay'), fragment({ index: 1 }, 'pay', second), fragment({ index: 0 }, '', first)],
    ],
    ['with objects as arguments', [fragment({}, 'pay', JSON.parse(first)), fragment({}, 'pay', JSON.parse(second))]],
  ])('%s', async (_kind, fragments) => {
    const calls = (await askOnce({ events: [...fragments, finish('tool_calls')] })).message.tool_calls ?? [];
    expect(calls.map((call) => call.function)).toEqual([
      { name: 'pay', arguments: first },
      { name: 'pay', arguments: second },
    ]);
    expect(new Set(calls.map((call) => call.id).filter(Boolean)).size).toBe(2);
  });

  test.each([
    ['in chunks of their own', [fragment({ index: 0 }, 'now', ''), fragment({ index: 1 }, 'now', '')]],
    ['with no index and no id', [fragment({ id: '' }, 'now', ''), fragment({ id: '' }, 'now', '')]],
    ['with no index and one id', [fragment({ id: 'a' }, 'now', '{}'), fragment({ id: 'a' }, 'now', '')]],
  ])('with "" as arguments, %s', async (_kind, fragments) => {
    const { message } = await askOnce({ events: [...fragments, finish('tool_calls')] });
    expect(message.tool_calls?.map((call) => call.function.arguments)).toEqual(['{}', '{}']);
  });
});

describe('a failure', () => {
  const half = fragment({ index: 0, id: 'a' }, 'pay', '{"amount":1');
  const http = (status: number, error: object) => ({ status, body: { error: { message: 'No.', ...error } } });

  test.each<[string, Reply, string, boolean]>([
    ['a refusal', { events: [delta({ refusal: 'I will not.' }), finish()] }, 'MODEL_REFUSED', false],
    ['a content filter', { events: [finish('content_filter')] }, 'MODEL_REFUSED', false],
    ['the token limit', { events: [half, finish('length')] }, 'MODEL_CUT_OFF', false],
    ['a dropped connection', { events: [half], after: 'cut' }, 'STREAM_CUT', true],
    ['a stream that just ends', { events: [delta({ content: 'Half a' })] }, 'STREAM_CUT', true],
    ['an end marker after half a call', { events: [half, '[DONE]'] }, 'STREAM_CUT', true],
    [
      "an end marker after a call's name",
      { events: [fragment({ index: 0 }, 'pay', ''), '[DONE]'] },
      'STREAM_CUT',
      true,
    ],
    ['a garbled event', { events: [half, '{"choi', finish()] }, 'STREAM_CUT', true],
    ['an overflow by code', http(400, { code: 'context_length_exceeded' }), 'CONTEXT_OVERFLOW', false],
    [
      'an overflow in a bare body',
      { status: 400, body: { message: 'Over the maximum context length.' } },
      'CONTEXT_OVERFLOW',
      false,
    ],
    ['a rate limit', http(429, {}), 'RATE_LIMITED', true],
    ['a spent quota', http(429, { type: 'insufficient_quota' }), 'QUOTA_EXCEEDED', false],
    ['a call that the provider rejects', http(400, { code: 'tool_use_failed' }), 'INVALID_TOOL_USE', false],
    ['a wrong key', http(401, {}), 'MODEL_UNAUTHORIZED', false],
    ['an unknown model', http(404, {}), 'MODEL_REQUEST_INVALID', false],
    ['a conflict', http(409, {}), 'MODEL_UNAVAILABLE', true],
    ["a gateway's page", { status: 502, body: '<h1>Bad gateway</h1>' }, 'MODEL_UNAVAILABLE', true],
    ['a 200 that is no answer', { status: 200, body: '<h1>Sign in</h1>' }, 'MODEL_UNAVAILABLE', true],
    ['an error inside a stream', { events: [half, { error: { message: 'Overloaded' } }] }, 'MODEL_UNAVAILABLE', true],
    ['a rate limit inside a 200', { ...http(429, { code: 429 }), status: 200 }, 'RATE_LIMITED', true],
  ])('by %s has its own code, after one request', async (_kind, reply, code, transient) => {
    const { complete, requests } = connect([reply]);
    await expect(complete()).rejects.toMatchObject({ name: 'ModelError', code, transient });
    expect(requests).toHaveLength(1);
  });

  test('that was billed carries its usage', async () => {
    await expect(askOnce({ events: [finish('length'), usage] })).rejects.toMatchObject({ usage: { outputTokens: 3 } });
  });

  test.each<[Record<string, string>, number | undefined]>([
    [{ 'retry-after-ms': '250', 'retry-after': '9' }, 250],
    [{ 'retry-after': '2' }, 2000],
    [{ 'retry-after': 'Wed, 01 Jan 2020 00:00:00 GMT' }, 0],
    [{ 'retry-after': 'soon' }, undefined],
  ])('with %j asks for a wait of %s ms', async (headers, retryAfterMs) => {
    await expect(askOnce({ status: 429, headers })).rejects.toMatchObject({ retryAfterMs });
  });
});

describe('a request', () => {
  const broken = { id: 'a', function: { name: 'pay', arguments: '{oops' } };

  test.each<[string, Partial<ModelRequest>, string]>([
    ['"max_tokens"', { maxTokens: 9 }, "Unsupported parameter: 'max_tokens'"],
    ['"temperature"', { temperature: 0 }, "'temperature' does not support 0 with this model."],
    ['"stream_options"', {}, 'Extra inputs are not permitted: stream_options'],
    ['"json_schema"', { format: FORMAT }, 'This response_format type is unavailable now'],
    ['{oops', { messages: [{ role: 'assistant', tool_calls: [broken] }] }, 'Expecting property name'],
  ])('does without %s once the server has refused it', async (refused, fields, message) => {
    const { complete, requests } = connect([{ status: 400, body: { error: { message } } }, 'One', 'Two']);
    await complete({ ...HELLO, ...fields });
    await complete({ ...HELLO, ...fields });
    expect(requests.map((request) => JSON.stringify(request).includes(refused))).toEqual([true, false, false]);
  });

  test("uses the newer name of the token limit for OpenAI's models", async () => {
    const { complete, requests } = connect(['Hi'], { model: 'o3' });
    await complete({ ...HELLO, maxTokens: 9 });
    expect(requests[0]?.max_completion_tokens).toBe(9);
    expect(requests[0]).not.toHaveProperty('max_tokens');
  });

  test('gives reasoning and signatures back to the model that wrote them, and to no other', async () => {
    const extra_content = { google: { thought_signature: 'signed' } };
    const thoughts = [delta({ reasoning_content: 'Let me ' }), delta({ reasoning_content: 'see.' })];
    const { message } = await askOnce({ events: [...thoughts, fragment({ id: 'a', extra_content }, 'now'), finish()] });
    const call = { id: 'a', type: 'function', function: { name: 'now', arguments: '{}' } };
    const sentTo = async (model: string) => {
      const { complete, requests } = connect(['Hi'], { model });
      await complete({ messages: [message] });
      return requests[0]?.messages[0];
    };

    const plain = { role: 'assistant', content: null, tool_calls: [call] };
    expect(await sentTo('test-model')).toEqual({
      ...plain,
      reasoning_content: 'Let me see.',
      tool_calls: [{ ...call, extra_content }],
    });
    expect(await sentTo('another')).toEqual(plain);
  });
});

test('keeps the digits of a long number in arguments that a server sends as an object', async () => {
  const calls = '{"tool_calls":[{"id":"a","function":{"name":"open","arguments":{"id":1830000000000000123}}}]}';
  for (const reply of [
    { status: 200, body: `{"choices":[{"message":${calls}}]}` },
    { events: [`{"choices":[{"delta":${calls}}]}`, finish()] },
  ]) {
    const { message } = await askOnce(reply);
    expect(message.tool_calls?.[0]?.function.arguments).toBe('{"id":"1830000000000000123"}');
  }
});
