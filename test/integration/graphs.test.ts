import { randomBytes } from 'node:crypto';
import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { appended, defineAgent, END, messages, Send, START, StateGraph, z } from 'holdpoint';
import type { RunView } from '../../api/types.ts';
import { newGate, oneNodeAgent } from '../support/one-node-agent.ts';
import { answerTo, buildHoldpoint, runLangGraph, sampleGraphs } from '../support/random-graphs.ts';
import { lineAgent } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const fields = { log: appended(z.string()) };
const gate = newGate();
const ran: string[] = [];

const diamond = new StateGraph(fields)
  .addNode('left', () => gate.pass().then(() => ({ log: ['left'] })))
  .addNode('each', (item: string) => gate.pass().then(() => ({ log: [item] })))
  .addNode('further', () => ({ log: ['further'] }))
  .addNode('join', ({ log }) => ({ log: [`joined ${log.length}`] }))
  .addConditionalEdges(START, () => ['left', new Send('each', 'z'), new Send('each', 'a')], ['left', 'each'])
  .addEdge('left', 'further')
  .addEdge(['further', 'each'], 'join')
  .addEdge('join', END)
  .compile();

const survey = new StateGraph(fields)
  .addNode('ask', async (name: string, ctx) => ({ log: [`${name}: ${String(await ctx.interrupt(name))}`] }))
  .addConditionalEdges(START, () => [new Send('ask', 'a'), new Send('ask', 'b')], ['ask'])
  .addEdge('ask', END)
  .compile();

const chat = new StateGraph({ messages: messages(), heard: z.unknown().optional() })
  .addNode('ask', async (_state, ctx) => ({ heard: await ctx.interrupt('Which order?', { to: 'user' }) }))
  .addEdge(START, 'ask')
  .addEdge('ask', END)
  .compile();

const inner = new StateGraph({ ...fields, secret: z.string().default('') })
  .addNode('first', () => ({ log: [`first ${ran.push('first')}`], secret: 'kept' }))
  .addNode('second', async ({ secret }, ctx) => ({ log: [`${secret} ${String(await ctx.interrupt('Go on?'))}`] }))
  .addEdge(START, 'first')
  .addEdge('first', 'second')
  .addEdge('second', END)
  .compile();
const outer = new StateGraph(fields).addNode('inner', inner).addEdge(START, 'inner').addEdge('inner', END).compile();

const MISTAKES: Record<string, (state: { count: number; log: string[] }) => unknown> = {
  'an unknown field': () => ({ cuont: 1 }),
  'a wrong type': () => ({ count: 'one' }),
  'what JSON cannot hold': () => ({ when: new Date() }),
  'a push in place': (state) => void state.log.push('x'),
  'an assignment in place': (state) => void (state.count = 1),
};
const careless = new StateGraph({ ...fields, count: z.number().default(0), when: z.unknown(), mistake: z.string() })
  .addNode('slip', (state) => MISTAKES[state.mistake]!(state as never) as never)
  .addEdge(START, 'slip')
  .addEdge('slip', END)
  .compile();

const random = sampleGraphs(16, 2).map((spec) => ({ spec, name: `random-${spec.id}`, executions: [] as string[] }));

const agents = [
  ...Object.entries({ diamond, survey, chat, outer, careless }).map(([name, graph]) =>
    defineAgent({ name, graph: graph as typeof diamond }),
  ),
  ...random.map(({ spec, name, executions }) => defineAgent({ name, graph: buildHoldpoint(spec, executions) })),
  oneNodeAgent('impatient', async (ctx) => (await ctx.interrupt('Anyone?', { timeoutMs: 200 })) ?? 'nobody'),
  oneNodeAgent('sleeper', async (ctx, ms) => {
    const since = await ctx.once(() => Date.now());
    await ctx.sleep(ms as number);
    return Date.now() - since;
  }),
  oneNodeAgent('parent', async (ctx) => {
    const child = await ctx.startRun({ agent: 'child', input: { given: await ctx.once(() => randomUUID()) } });
    await ctx.sleep(1);
    return child.id;
  }),
  oneNodeAgent('child', (ctx) => ctx.parent?.runId),
  lineAgent('listener', { listen: () => ({ n: 1 }) }),
];
const stack = useStack({ config: { agents } });

const resume = (run: RunView, at: number, value: unknown) =>
  stack.post<RunView>(`/v1/runs/${run.id}/resume?wait=30`, { interruptId: run.interrupts.at(at)?.id, value });

test('runs branches and Sends side by side, each as its own job, and joins them once', async () => {
  const { id } = await stack.submit({ agent: 'diamond' });
  await until(() => gate.arrivals === 3);
  gate.open();
  expect((await stack.ended(id)).output.log).toEqual(['left', 'z', 'a', 'further', 'joined 4']);
  expect(new Set((await stack.steps(id)).map(({ job }) => job.id)).size).toBe(5);
});

test('takes the answers to several questions in any order, each only once', async () => {
  const asked = await stack.run({ agent: 'survey' });
  expect(asked).toMatchObject({ status: 'waiting', interrupts: [{ value: 'a' }, { value: 'b' }] });
  expect(await resume(asked, 1, 2)).toMatchObject({ status: 'waiting', waitingFor: [{ kind: 'input' }] });
  await expect(resume(asked, 1, 3)).rejects.toThrow('409');
  expect((await resume(asked, 0, 1)).output.log).toEqual(['a: 1', 'b: 2']);
});

test("takes the user's next message as the answer to a question put to them", async () => {
  const { id } = await stack.run({ agent: 'chat', threadKey: 'k', message: 'Hello' });
  const answered = await stack.run({ agent: 'chat', threadKey: 'k', message: 'The kettle' });
  expect(answered).toMatchObject({ id, status: 'succeeded', output: { heard: 'The kettle' } });
});

test('goes on when a question times out', async () => {
  const { id } = await stack.submit({ agent: 'impatient' });
  expect(await stack.ended(id)).toMatchObject({ output: { result: 'nobody' }, interrupts: [] });
});

test('pauses inside a nested graph, whose finished nodes do not run again', async () => {
  const run = await resume(await stack.run({ agent: 'outer' }), 0, 'yes');
  expect(run.output).toEqual({ log: ['first 1', 'kept yes'] });
  expect(ran).toEqual(['first']);
});

test('sleeps as long as it was asked to, and says until when', async () => {
  const { id } = await stack.submit({ agent: 'sleeper', input: { given: 300 } });
  expect((await stack.ended(id)).output.result).toBeGreaterThanOrEqual(300);
  const { status, waitingFor } = await stack.run({ agent: 'sleeper', input: { given: 90 * 86_400_000 } });
  expect([status, waitingFor[0]?.kind]).toEqual(['waiting', 'timer']);
  expect((Date.parse(waitingFor[0]?.until ?? '') - Date.now()) / 86_400_000).toBeCloseTo(90, 1);
});

test('starts another run once, for the same user and in the same trace, though its node runs twice', async () => {
  const parent = await stack.ended((await stack.submit({ agent: 'parent', userId: 'ada' })).id);
  expect(await stack.list('/v1/runs?agent=child')).toMatchObject([{ id: parent.output.result }]);
  expect(await stack.ended(parent.output.result as string)).toMatchObject({
    userId: 'ada',
    traceId: parent.traceId,
    output: { result: parent.id },
  });
});

test.each([
  ['an unknown field', /"slip".*cuont/],
  ['a wrong type', /"slip".*count/],
  ['what JSON cannot hold', /"slip".*when/],
  ['a push in place', /"slip".*not extensible/],
  ['an assignment in place', /"slip".*count/],
])('fails a node by name for %s, and keeps the state', async (mistake, message) => {
  const run = await stack.run({ agent: 'careless', input: { mistake } });
  expect(run).toMatchObject({ status: 'failed', error: { message: expect.stringMatching(message) } });
  expect((await stack.thread(run.threadId)).state).toEqual({ mistake, count: 0, log: [] });
});

test.each(random)('$name ends as on LangGraph, after the same node executions', async ({ spec, name, executions }) => {
  let run = await stack.run({ agent: name });
  while (run.status === 'waiting') run = await resume(run, -1, answerTo(run.interrupts.at(-1)?.value));
  const ending = run.error ? { error: run.error.code } : { state: run.output, executions: executions.toSorted() };
  expect(ending).toEqual(await runLangGraph(spec));
});

test('stores about twice the bytes for twice the turns', async () => {
  const bytes: number[] = [];
  for (let turn = 1; turn <= 20; turn++) {
    const message = randomBytes(6000).toString('base64');
    const { threadId } = await stack.run({ agent: 'listener', threadKey: 'long', message });
    const [{ size }] = await stack.runtime.db.$queryRaw<[{ size: number }]>`
      SELECT sum(length(concat(changes, snapshot)))::int AS size FROM checkpoints WHERE thread_id = ${threadId}::uuid`;
    bytes.push(size);
  }
  expect(bytes[9]).toBeGreaterThan(10 * 8000);
  expect(bytes[19]! / bytes[9]!).toBeLessThan(2.1);
});
