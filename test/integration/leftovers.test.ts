import { afterAll, expect, test } from '@jest/globals';
import { defineAgent, toolLoop } from 'holdpoint';
import { startModelServer } from '../support/model-server.ts';
import { lineAgent } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';

const model = await startModelServer(({ headers }) => ({
  status: 401,
  body: { error: { message: `Refused ${headers.authorization}` } },
}));
afterAll(() => model.close());
const reader = lineAgent('reader', {
  read: async ({ key }, ctx) => ({ n: [await ctx.getRun(key), ...(await ctx.listRuns())].length }),
});
const stack = useStack({
  env: model.env,
  config: { agents: [reader, defineAgent({ name: 'chat', graph: toolLoop({ handOff: false }) })] },
});

test("a model's key is not stored when the provider quotes it", async () => {
  const { id } = await stack.run({ agent: 'chat', message: 'Hello' });
  const stored = JSON.stringify([await stack.read(id), await stack.steps(id), stack.logs]);
  expect(stored).toContain('Refused Bearer [key]');
  expect(stored).not.toContain(model.env.OPENAI_API_KEY);
});

test("erasing a thread erases what the user's other runs read of it", async () => {
  const first = await stack.run({ agent: 'reader', userId: 'u', input: { log: ['private words'] } });
  const second = await stack.run({ agent: 'reader', userId: 'u', input: { key: first.id } });
  expect(JSON.stringify(await stack.steps(second.id))).toContain('private words');
  await stack.send('DELETE', `/v1/threads/${first.threadId}`);
  expect((await stack.steps(second.id))[0]?.calls.map(({ result }) => result)).toMatchObject([
    null,
    [{ id: second.id }],
  ]);
});
