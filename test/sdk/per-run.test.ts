import { expect, test } from '@jest/globals';
import { appended, defineAgent, END, messages, perRun, reduced, START, StateGraph, z } from 'holdpoint';
import { testKit } from 'holdpoint/testing';

const graph = new StateGraph({
  messages: messages(),
  visits: z.int().default(0),
  orderId: perRun(z.string().nullable().default(null)),
  failures: perRun(reduced(z.int().default(0), (sum, more) => sum + more)),
  log: perRun(appended(z.string())),
})
  .addNode('work', ({ visits, orderId }) => ({ visits: visits + 1, failures: 1, log: [`saw ${orderId}`] }))
  .addNode('post', (_state, ctx) => ctx.postMessage({ threadId: ctx.threadId, content: 'Later.' }))
  .addConditionalEdges(START, ({ failures }) => (failures === 0 ? 'work' : END), ['work', END])
  .addEdge('work', 'post')
  .addEdge('post', END)
  .compile();
const agent = defineAgent({ name: 'tasks', graph });

test('a run starts with the defaults of the fields that last for one run, and then its input', async () => {
  const kit = testKit(agent);
  const run = async (input: object) => (await kit.run({ threadKey: 't', input })).output;
  expect(await run({ orderId: 'A' })).toEqual({ visits: 1, orderId: 'A', failures: 1, log: ['saw A'] });
  expect(await run({})).toEqual({ visits: 2, orderId: null, failures: 1, log: ['saw null'] });
  expect(await run({ failures: 5, log: ['given'] })).toEqual({ visits: 2, orderId: null, failures: 5, log: ['given'] });
});

test('a message that is posted to the thread resets nothing', async () => {
  const { thread } = await testKit(agent).run({ input: { orderId: 'A' } });
  expect(thread.state).toMatchObject({ orderId: 'A', messages: [{ content: 'Later.' }] });
});

test('a field with no default, and a conversation, cannot last for one run', () => {
  expect(() => perRun(z.string().optional())).toThrow('needs a field with a default');
  expect(() => perRun(messages())).toThrow('cannot take messages()');
});
