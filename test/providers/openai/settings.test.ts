import { expect, test } from '@jest/globals';
import { createModels } from '../../../providers/create-models.ts';
import { startModelServer } from '../../support/model-server.ts';
import { HELLO, useModelServer } from './ask-once.ts';

const { connect, server } = useModelServer();
const completion = { signal: new AbortController().signal, onToken() {} };

test('has no default model until one is described', () => {
  expect(createModels(undefined, {}).size).toBe(0);
  expect(createModels(undefined, { apiKey: 'key' }).size).toBe(0);
});

test('speaks Responses to OpenAI, and Chat Completions to a base URL', () => {
  const models = createModels({ local: { baseUrl: server().url } }, { apiKey: 'key', model: 'gpt-4o' });
  expect(models.get('default')?.settings.protocol).toBe('responses');
  expect(models.get('local')?.settings.protocol).toBe('chat');
});

test.each([
  [undefined, { baseUrl: 'http://127.0.0.1/v1' }, 'Set OPENAI_MODEL'],
  [undefined, { model: 'gpt-4o' }, 'Set OPENAI_API_KEY'],
  [undefined, { model: 'gpt-4o', baseUrl: 'localhost:11434' }, 'baseUrl: Invalid URL'],
  [{ fast: { backup: 'defualt' } }, { model: 'gpt-4o', apiKey: 'key' }, 'Did you mean "default"?'],
])('says what is wrong with %j and %j', (settings, defaults, advice) => {
  expect(() => createModels(settings, defaults)).toThrow(advice);
});

test('shows the default key to the default server and to no other', async () => {
  const other = await startModelServer(() => 'Hi');
  server().play(() => 'Hi');
  const models = createModels(
    {
      same: { baseUrl: `${server().url}/` },
      keyless: { baseUrl: other.url },
      own: { baseUrl: other.url, apiKey: 'own' },
    },
    { baseUrl: server().url, apiKey: 'secret', model: 'test-model' },
  );
  for (const model of models.values()) await model.complete(HELLO, completion);
  await other.close();

  expect(server().requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer secret', 'Bearer secret']);
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, 'Bearer own']);
  expect(JSON.stringify([...models.values()])).not.toContain('secret');
});

test('calls a server that is down an outage, and names the cause', async () => {
  const gone = await startModelServer();
  await gone.close();
  await expect(connect([], { baseUrl: gone.url }).complete()).rejects.toMatchObject({
    code: 'MODEL_UNAVAILABLE',
    transient: true,
    message: expect.stringContaining('ECONNREFUSED'),
  });
});

test.each([
  [{ model: 'gpt-4o', price: { input: 1, output: 2 } }, 10 * 1 + 5 * 2],
  [{ model: 'gpt-4o' }, 10 * 2.5 + 5 * 10],
])('prices a call to %j', async (settings, millionths) => {
  expect((await connect(['Hi'], settings).complete()).usage?.costUsd).toBeCloseTo(millionths / 1e6, 12);
});
