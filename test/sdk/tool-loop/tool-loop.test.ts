import { describe, expect, test } from '@jest/globals';
import {
  defineAgent,
  defineTool,
  END,
  messages,
  ModelError,
  START,
  StateGraph,
  toolLoop,
  toolLoopNodes,
  ToolError,
  z,
  type Message,
} from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';

const look = defineTool({
  name: 'look',
  description: 'Read an invoice.',
  input: z.object({ id: z.string() }),
  run({ id }) {
    if (id === 'locked') throw new ToolError('LOCKED', 'It is locked.');
    if (id === 'down') throw new ToolError('BUSY', 'Try later.', { transient: true });
    if (id === 'none') return null;
    return id === 'big' ? { total: 5, lines: ['many'] } : id;
  },
  forModel: (found) => (typeof found === 'object' ? { total: found?.total } : found),
});
const pay = defineTool({
  name: 'pay',
  description: 'Pay.',
  input: z.object({ amount: z.int() }),
  effect: 'idempotent',
  approval: { expiresMs: 1000, editable: true },
  run: ({ amount }) => ({ paid: amount }),
});
const note = defineTool({ name: 'note', description: 'Note.', input: z.object({}), effect: 'idempotent', run() {} });

const looking = (id: unknown) => ({ name: 'look', args: { id } });
const paying = (amount: number) => ({ name: 'pay', args: { amount } });
const noting = { name: 'note', args: '' };
const turn = (...calls: { name: string; args: unknown }[]) => ({ calls });

function setUp(script: Parameters<typeof scriptedModel>[0], options: Parameters<typeof toolLoop>[0] = {}) {
  const model = scriptedModel(script);
  const graph = toolLoop({ tools: [look, pay, note], ...options });
  const kit = testKit(defineAgent({ name: 'clerk', graph }), { model });
  const told = () =>
    (model.requests.at(-1)?.messages ?? []).filter(({ role }) => role === 'tool').map(({ content }) => content);
  return { kit, model, told, say: (message = 'Please help.') => kit.run({ message, threadKey: 'one' }) };
}

describe('the loop', () => {
  test('offers its tools and prompt, and keeps the prompt out of the thread', async () => {
    const { say, model } = setUp(['Hello.'], { system: (_state, ctx) => `You are ${ctx.agent}.` });
    const run = await say();
    expect(run.reply).toBe('Hello.');
    expect(model.requests[0]?.messages[0]).toEqual({ role: 'system', content: 'You are clerk.' });
    expect(model.requests[0]?.tools?.[0]).toEqual({
      name: 'look',
      description: 'Read an invoice.',
      parameters: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] },
    });
    expect(run.thread.state.messages).toMatchObject([{ role: 'user' }, { role: 'assistant' }]);
  });

  test('gives each call a step, neighbouring reads one round, and each effect its own', async () => {
    const model = scriptedModel([turn(looking('a'), looking('b'), noting, noting, looking('c')), 'Done.']);
    const context = {
      call: async () => 'ok',
      model: async (request: never) => ({
        id: crypto.randomUUID(),
        ...(await model.complete(request, { onToken() {} } as never)).message,
      }),
    };
    const rounds: string[] = [];
    for await (const { node, round } of toolLoop({ tools: [look, note] }).stream({}, { context: context as never })) {
      rounds.push(`${round} ${node}`);
    }
    expect(rounds).toEqual(['1 model', '2 tool', '2 tool', '3 tool', '4 tool', '5 tool', '6 model']);
  });

  test('refuses a tool whose input is no object, and an option that it does not know', () => {
    const shout = defineTool({ name: 'shout', description: '', input: z.string(), run: (text) => text });
    expect(() => toolLoop({ tools: [shout] })).toThrow('must be a z.object()');
    expect(() => toolLoop({ maxTurn: 3 } as never)).toThrow('maxTurn');
  });

  test("works as nodes of the user's own graph", async () => {
    const fields = { messages: messages(), tone: z.string().default('brief'), count: z.int().optional() };
    const loop = toolLoopNodes<{ messages: Message[]; tone: string }>({
      system: ({ tone }) => `Be ${tone}.`,
      tools: [look],
      modelNode: 'think',
      toolNode: 'act',
      next: 'count',
    });
    const graph = new StateGraph(fields)
      .addNode('think', loop.model)
      .addNode('act', loop.tool, { tools: loop.tools })
      .addNode('count', (state) => ({ count: state.messages.length }))
      .addEdge(START, 'think')
      .addConditionalEdges('think', loop.route, ['act', 'count'])
      .addConditionalEdges('act', loop.route, ['act', 'think'])
      .addEdge('count', END)
      .compile({ rounds: loop.rounds + 1 });
    const model = scriptedModel([turn(looking('a')), 'Done.']);
    const run = await testKit(defineAgent({ name: 'own', graph }), { model }).run({ message: 'Hi' });
    expect(run.path).toEqual(['think', 'act', 'think', 'count']);
    expect(run.output.count).toBe(4);
    expect(model.requests[0]?.messages[0]?.content).toBe('Be brief.');
  });

  test('works whole as a node, through a pause', async () => {
    const graph = new StateGraph({ messages: messages() })
      .addNode('clerk', toolLoop({ tools: [look, pay] }))
      .addEdge(START, 'clerk')
      .addEdge('clerk', END)
      .compile();
    const model = scriptedModel([turn(looking('a'), looking('b'), paying(5)), 'Paid.']);
    const run = await testKit(defineAgent({ name: 'outer', graph }), { model }).run({ message: 'Pay' });
    await run.approve();
    expect(run.reply).toBe('Paid.');
    expect(run.calls.map(({ tool }) => tool)).toEqual(['look', 'look', 'pay']);
  });
});

describe('the model is told', () => {
  test('a string as it is and the rest as JSON, cut down, in the order asked', async () => {
    const { say, told } = setUp([turn(looking('plain'), looking(''), looking('big'), noting), 'Done.']);
    const run = await say();
    expect(told()).toEqual(['plain', '', '{"total":5}', 'The call was carried out, and returned nothing.']);
    expect(run.calls[2]?.result).toEqual({ total: 5, lines: ['many'] });
  });

  test.each([
    ['INVALID_JSON', { name: 'look', args: '{"id":' }, 'not valid JSON'],
    ['INVALID_ARGUMENTS', looking(7), 'id: Invalid input'],
    ['UNKNOWN_TOOL', { name: 'Look', args: {} }, 'Did you mean "look"?'],
    ['LOCKED', looking('locked'), 'It is locked.'],
    ['NOT_FOUND', looking('none'), 'found nothing'],
  ])('of %s, and may go on', async (code, call, words) => {
    const { say, told } = setUp([turn(call), 'Sorry.']);
    expect((await say()).reply).toBe('Sorry.');
    expect(JSON.parse(told()[0] as string)).toEqual({ error: { code, message: expect.stringContaining(words) } });
  });

  test('that one of two gated calls was rejected, and only the other runs', async () => {
    const { say, told } = setUp([turn(paying(1), paying(2)), 'Paid one.']);
    const run = await say();
    await run.reject({ comment: 'Too soon.' });
    await run.approve();
    expect(run.calls.map(({ args }) => args)).toEqual([{ amount: 2 }]);
    expect(told()).toEqual([expect.stringMatching(/APPROVAL_REJECTED.*Too soon/), '{"paid":2}']);
  });

  test('that an approval expired', async () => {
    const { say, told, kit } = setUp([turn(paying(1)), 'Not paid.']);
    await say();
    await kit.advance(1000);
    expect(told()).toEqual([expect.stringContaining('APPROVAL_EXPIRED')]);
  });

  test('what an approver changed, and its next call needs its own approval', async () => {
    const { say, told } = setUp([turn(paying(100)), turn(paying(100))]);
    const run = await (await say()).approve({ args: { amount: 40 } });
    expect(told()).toEqual([expect.stringMatching(/changed the arguments to {"amount":40}.*\n{"paid":40}/)]);
    expect(run.approvals).toMatchObject([{ args: { amount: 100 } }]);
  });
});

describe('a model that never stops', () => {
  test.each([
    [undefined, 25],
    [3, 3],
    [40, 40],
  ])('with maxTurns %s is asked %i times in each run, and the run ends honestly', async (maxTurns, asked) => {
    const { say, model } = setUp(() => turn(looking('a')), { maxTurns });
    for (const run of [await say(), await say()]) {
      expect(run.status).toBe('succeeded');
      expect(run.reply).toContain('limit of steps');
      expect(run.calls).toHaveLength(asked - 1);
    }
    expect(model.requests).toHaveLength(2 * asked);
  });

  test('is stopped before the round limit when its turns hold many effects', async () => {
    const run = await setUp(() => turn(...Array.from({ length: 20 }, () => noting)), { limitReply: 'Enough.' }).say();
    expect([run.status, run.reply, run.calls.length]).toEqual(['succeeded', 'Enough.', 40]);
    expect((run.thread.state.messages as Message[]).filter(({ error }) => error === 'TURN_LIMIT')).toHaveLength(20);
  });
});

describe('a person', () => {
  const invalid = turn(looking(7));
  const rejected = new ModelError('INVALID_TOOL_USE', 'No such argument.');

  test('takes over after two invalid turns in a row, with a report', async () => {
    const run = await setUp([turn(looking('a')), invalid, turn({ name: 'fly', args: {} })]).say('Where is it?');
    expect(run.reply).toContain('passed it to a person');
    expect(run.thread.handoff?.reason).toBe('invalid_actions');
    expect(run.thread.handoff?.summary.split('\n')).toEqual([
      'Asked: Where is it?',
      'Tried:',
      '- look {"id":"a"} returned: a',
      expect.stringMatching(/^- look {"id":7} failed: .*INVALID_ARGUMENTS/),
      expect.stringMatching(/^- fly {} failed: .*UNKNOWN_TOOL/),
      "Failed: The model's last 2 turns held invalid calls.",
    ]);
  });

  test('takes over when the provider itself rejects the second', async () => {
    const run = await setUp([invalid, rejected]).say();
    expect(run.thread.handoff?.summary).toContain('No such argument.');
  });

  test('takes over after too many outages, which refusals are not', async () => {
    const script = [turn(looking('locked'), looking('locked')), turn(looking('down')), turn(looking('down'))];
    const { say, model } = setUp(script, { handOff: { outages: 2, reply: 'Staff will call.' } });
    const run = await say();
    expect([run.reply, run.thread.handoff?.reason, model.requests.length]).toEqual([
      'Staff will call.',
      'tool_failures',
      3,
    ]);
  });

  test('is not called for slips that the model mends, or that fall in different runs', async () => {
    const { say } = setUp([rejected, turn(looking('a')), invalid, 'One.', invalid, 'Two.']);
    expect([(await say()).reply, (await say()).reply]).toEqual(['One.', 'Two.']);
  });

  test('is never called with handOff: false', async () => {
    const run = await setUp(() => rejected, { handOff: false, maxTurns: 4 }).say();
    expect(run.reply).toContain('limit of steps');
    expect(run.thread.handoff).toBeUndefined();
  });
});

test('tells the model to send a long number as text, and calls the tool only with its true digits', async () => {
  const seen: unknown[] = [];
  const input = z.object({ id: z.union([z.number(), z.string()]) });
  const open = defineTool({ name: 'open', description: '', input, run: ({ id }) => seen.push(id) });
  const opening = (id: string) => turn({ name: 'open', args: `{"id":${id}}` });
  const script = [opening('1830000000000000123'), opening('"1830000000000000123"'), 'Done.'];
  const { say, told } = setUp(script, { tools: [open] });
  await say();
  expect(told()[0]).toMatch(/INVALID_ARGUMENTS.*1830000000000000123.*send it as text/);
  expect(seen).toEqual(['1830000000000000123']);
});
