import { expect, test } from '@jest/globals';
import type { Reply } from '../../support/model-server.ts';
import { HELLO, useModelServer } from './ask-once.ts';

const { connect, askOnce } = useModelServer({ protocol: 'responses' });

const usage = { input_tokens: 7, output_tokens: 3 };
const said = (text: string) => ({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] });
const word = (delta: string) => ({ type: 'response.output_text.delta', delta });
const completed = (...output: object[]) => ({
  type: 'response.completed',
  response: { status: 'completed', output, usage },
});
const incomplete = (reason: string) => ({
  type: 'response.incomplete',
  response: { status: 'incomplete', output: [], incomplete_details: { reason } },
});

test('streams text, and asks the provider to store nothing', async () => {
  const { complete, tokens, requests } = connect([
    { events: [word('Hi '), word('there'), completed(said('Hi there'))] },
  ]);
  expect(await complete({ ...HELLO, maxTokens: 50 })).toEqual({
    message: { role: 'assistant', content: 'Hi there' },
    usage: { inputTokens: 7, outputTokens: 3, costUsd: null },
  });
  expect(tokens).toEqual(['Hi ', 'there']);
  expect(requests[0]).toMatchObject({ path: '/v1/responses', store: false, stream: true, max_output_tokens: 50 });
});

test('sends a call back with its reasoning before it and its result after it', async () => {
  const reasoning = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'sealed' };
  const call = { type: 'function_call', call_id: 'call_1', name: 'now', arguments: '{}' };
  const { complete, requests } = connect([
    { events: [completed(reasoning, { ...said('Checking.'), phase: 'commentary' }, { ...call, id: 'fc_1' })] },
    { events: [completed(said('Noon.'))] },
  ]);
  const tools = [{ name: 'now', description: 'The time.', parameters: { type: 'object' } }];

  const { message } = await complete({ ...HELLO, tools });
  await complete({
    messages: [...HELLO.messages, message, { role: 'tool', tool_call_id: 'call_1', content: '12:00' }],
  });

  expect(requests[0]?.tools).toEqual([{ type: 'function', ...tools[0], strict: false }]);
  expect(requests[1]?.input).toEqual([
    { role: 'user', content: 'Hello' },
    reasoning,
    { role: 'assistant', content: 'Checking.', phase: 'commentary' },
    call,
    { type: 'function_call_output', call_id: 'call_1', output: '12:00' },
  ]);
});

test('asks for a structured answer about an image, and reads it from plain JSON', async () => {
  const { complete, tokens, requests } = connect([{ status: 200, body: completed(said('{}')).response }]);
  const format = { type: 'object', properties: {}, additionalProperties: false };
  const content = [
    { type: 'text', text: 'What is this?' },
    { type: 'image_url', image_url: { url: 'data:image/png;base64,AA==' } },
  ];

  expect((await complete({ messages: [{ role: 'user', content }], format })).message.content).toBe('{}');
  expect(tokens).toEqual([]);
  expect(requests[0]).toMatchObject({
    text: { format: { type: 'json_schema', schema: format, strict: true } },
    input: [{ content: [{ type: 'input_text' }, { type: 'input_image', image_url: 'data:image/png;base64,AA==' }] }],
  });
});

test('takes the streamed items when the last event leaves them out', async () => {
  const { message } = await askOnce({ events: [{ type: 'response.output_item.done', item: said('Hi') }, completed()] });
  expect(message.content).toBe('Hi');
});

test.each<[string, Reply]>([
  ['MODEL_REFUSED', { events: [completed({ type: 'message', content: [{ type: 'refusal', refusal: 'No.' }] })] }],
  ['MODEL_REFUSED', { events: [incomplete('content_filter')] }],
  ['MODEL_CUT_OFF', { events: [incomplete('max_output_tokens')] }],
  ['STREAM_CUT', { events: [word('Half')], after: 'cut' }],
  ['STREAM_CUT', { events: [word('Half'), '[DONE]'] }],
  ['CONTEXT_OVERFLOW', { events: [{ type: 'error', code: 'context_length_exceeded', message: 'Too long.' }] }],
  ['QUOTA_EXCEEDED', { events: [{ type: 'error', error: { code: 'insufficient_quota', message: 'Pay up.' } }] }],
  [
    'MODEL_UNAVAILABLE',
    { events: [{ type: 'response.failed', response: { status: 'failed', error: { code: 'server_error' } } }] },
  ],
])('reports %s (case %#)', async (code, reply) => {
  await expect(askOnce(reply)).rejects.toMatchObject({ code });
});
