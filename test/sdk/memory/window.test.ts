import { expect, test } from '@jest/globals';
import {
  conversationSummary,
  conversationWindow,
  defineAgent,
  defineTool,
  END,
  messages,
  ModelError,
  START,
  StateGraph,
  toolLoop,
  z,
  type Message,
} from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';

type Script = Extract<Parameters<typeof scriptedModel>[0], Function>;
type Memory = NonNullable<Parameters<typeof toolLoop>[0]>['memory'];

const look = defineTool({ name: 'look', description: '', input: z.object({}), run: () => 'It has shipped.' });
const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({}),
  effect: 'idempotent',
  approval: true,
  run: () => 'Paid.',
});

const answers: Script = ({ messages }) => {
  const last = messages.at(-1);
  const name = last?.role === 'user' && /look|pay/.exec(last.content as string)?.[0];
  return name ? { calls: [{ name, args: {} }] } : 'Here is what I found out for you.';
};
const textIn = (request: unknown) => JSON.stringify(request);

function chat(summarise: Script, memory: Exclude<Memory, boolean> = {}) {
  const [model, scribe] = [scriptedModel(answers), scriptedModel(summarise)];
  const graph = toolLoop({ system: 'Help.', tools: [look, pay], memory: { model: 'scribe', ...memory } });
  const kit = testKit(defineAgent({ name: 'chat', graph }), {
    model,
    models: { scribe: { ...scribe, name: 'scribe' } },
  });
  const say = (message: string) => kit.run({ threadKey: 't', message });
  async function talk(from: number, to: number) {
    for (let turn = from; turn <= to; turn++) expect((await say(`Question ${turn}.`)).status).toBe('succeeded');
  }
  return { model, scribe, say, talk };
}

test('turn 200 sends at most twice what turn 10 did, and every request after the first fold has the summary', async () => {
  let folds = 0;
  const { model, scribe, say } = chat(() => `Summary ${++folds}. ${'A fact. '.repeat(75)}`);
  const sizes = [0];
  let stored: Message[] = [];
  for (let turn = 1; turn <= 200; turn++) {
    const before = model.requests.length;
    stored = (await say(`Please look at order ${turn}.`)).thread.state.messages as Message[];
    const sent = model.requests.slice(before);
    sizes.push(textIn(sent).length);
    expect([turn, folds > 0]).toEqual([turn, turn > 6]);
    for (const { messages } of sent) {
      if (folds > 0) expect(messages[1]?.content).toContain(`Summary ${folds}.`);
      // A call that had lost its result would have been given a stand-in.
      expect(textIn(messages)).not.toContain('NO_RESULT');
    }
  }
  expect(Math.max(...sizes.slice(10))).toBeLessThanOrEqual(2 * sizes[10]!);
  expect(stored).toHaveLength(800);

  // Each turn has been folded in exactly once, or is still in the window.
  const seen = textIn([scribe.requests, model.requests.at(-1)]).match(/(?<=at order )\d+/g);
  expect(seen?.map(Number)).toEqual(Array.from({ length: 200 }, (_, at) => at + 1));
  expect(textIn(scribe.requests.at(-1))).toContain(`Summary ${folds - 1}.`);
  expect(textIn(scribe.requests.at(-1)).length).toBeLessThanOrEqual(2 * textIn(scribe.requests[1]).length);
});

test.each([
  ['an outage', new ModelError('MODEL_UNAVAILABLE', 'Down.', { transient: true })],
  ['a refusal', new ModelError('REFUSED', 'No.')],
  ['a fault of no known kind', new Error('Odd.')],
  ['an empty answer', ' '],
])('after %s of the summary the runs go on, and a later summary covers the gap', async (_, fault) => {
  let isWell = false;
  const { model, scribe, talk } = chat(() => (isWell ? 'The notes.' : fault), { turns: 2 });
  await talk(1, 6);
  expect(textIn(model.requests.at(-1)).match(/(?<=Question )\d/g)).toEqual(['3', '4', '5', '6']);
  isWell = true;
  await talk(7, 7);
  expect(textIn(scribe.requests.at(-1)).match(/(?<=Question )\d/g)).toEqual(['1', '2', '3', '4', '5']);
  expect(textIn(model.requests.at(-1))).toContain('The notes.');
});

test('a turn that waits for an approval is not summarised again when it goes on', async () => {
  const { model, scribe, say, talk } = chat(() => 'The notes.', { turns: 2 });
  await talk(1, 2);
  const run = await (await say('Now pay.')).approve();
  expect([run.status, scribe.requests.length]).toEqual(['succeeded', 1]);
  expect(textIn(model.requests.at(-1))).toMatch(/The notes.*Now pay.*Paid/);
});

test('a misspelt model for the summary fails the run, and so is noticed', async () => {
  const { say, talk } = chat(() => 'The notes.', { turns: 1, model: 'scibe' });
  await talk(1, 1);
  expect((await say('Again.')).error?.code).toBe('NO_MODEL');
});

test('options that make no sense are refused', () => {
  expect(() => toolLoop({ memory: { turns: 0 } })).toThrow('memory');
});

test("a graph of one's own keeps a late result with its call, and its opening instructions", async () => {
  const graph = new StateGraph({ messages: messages(), summary: conversationSummary() })
    .addNode('answer', async (state, ctx) => {
      const window = await conversationWindow(state, ctx, { turns: 2 });
      return { ...window.update, messages: [await ctx.model({ messages: window.messages })] };
    })
    .addEdge(START, 'answer')
    .addEdge('answer', END);
  const model = scriptedModel(['The notes.', 'Done.']);
  const history = [
    { role: 'system', content: 'Rules.' },
    { role: 'user', content: 'One.' },
    { role: 'user', content: 'Two.' },
    { role: 'assistant', tool_calls: [{ id: 'c', function: { name: 'look', arguments: '{}' } }] },
    { role: 'user', content: 'Hello?' },
    { role: 'tool', tool_call_id: 'c', content: 'Late.' },
    { role: 'user', content: 'Three.' },
  ];
  const kit = testKit(defineAgent({ name: 'own', graph: graph.compile() }), { model });
  const run = await kit.run({ input: { messages: history } });
  expect(run.output.summary).toMatchObject({ text: 'The notes.' });
  expect(model.requests[1]?.messages.map(({ content }) => content)).toEqual([
    'Rules.',
    expect.stringContaining('The notes.'),
    'Two.',
    null,
    'Late.',
    'Hello?',
    'Three.',
  ]);
});
