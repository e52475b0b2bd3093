import { afterAll, beforeEach, expect, test } from '@jest/globals';
import { defineAgent, defineTool, mcpTools, toolLoop, z } from 'holdpoint';
import type { CallView, RunView } from '../../api/types.ts';
import { EVERYTHING, startBank } from '../providers/mcp/servers.ts';
import { followRun } from '../support/events.ts';
import { startModelServer, USAGE } from '../support/model-server.ts';
import { newGate } from '../support/one-node-agent.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

let done: string[];
let gate: ReturnType<typeof newGate>;
beforeEach(() => void ([done, gate] = [[], newGate()]));

const shared = { description: 'A tool.', input: z.object({ what: z.string().default('nothing') }) };
const note = ({ what }: { what: string }) => (done.push(what), `did ${what}`);
const tools = [
  defineTool({ ...shared, name: 'look', run: note }),
  defineTool({ ...shared, name: 'pay', effect: 'idempotent', approval: true, run: note }),
  defineTool({ ...shared, name: 'slow', effect: 'at-most-once', run: (args) => gate.pass().then(() => note(args)) }),
];

const model = await startModelServer();
const bank = await startBank({ sessions: false });
const remote = await Promise.all([
  mcpTools({ url: bank.url, tools: { 'bank.pay': { approval: true } } }),
  mcpTools({ ...EVERYTHING, tools: { 'get-sum': { effect: 'read' } } }),
]);
const agents = [
  defineAgent({ name: 'clerk', graph: toolLoop({ system: 'Help.', tools: [...tools, ...remote.flat()] }) }),
];
const stack = useStack({ config: { agents }, env: model.env });
afterAll(async () => {
  await Promise.all([model, ...remote].map((each) => each.close()));
  bank.close();
});

const call = (name: string, what: string) => ({ name, args: { what } });
const chunk = (delta: object, finish_reason: string | null = null) => ({ choices: [{ delta, finish_reason }] });
const lastSent = () => model.requests.at(-1)?.messages ?? [];
const results = () => lastSent().flatMap(({ role, content }) => (role === 'tool' ? [content] : []));

function expectOneResultForEachCall() {
  const asked = lastSent().flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  expect(lastSent().flatMap(({ tool_call_id }) => tool_call_id ?? [])).toEqual(asked);
  expect(new Set(asked).size).toBe(asked.length);
}

test('runs only the approved one of two gated calls in a turn', async () => {
  model.play([{ calls: [call('pay', 'A'), call('pay', 'B')] }, 'B is paid.']);
  const { id } = await stack.run({ agent: 'clerk', message: 'Pay A and B.' });
  await stack.decide((await stack.pendingApproval(id)).id, 'reject');
  await stack.decide((await stack.pendingApproval(id)).id, 'approve');

  expect(await stack.ended(id)).toMatchObject({ status: 'succeeded', reply: 'B is paid.' });
  expect(done).toEqual(['B']);
  expect(results()).toEqual([expect.stringContaining('APPROVAL_REJECTED'), 'did B']);
});

test.each(['cancel', 'replace'])('after a %s during an effect, the model is told its true result', async (how) => {
  model.play([{ calls: [call('slow', 'A'), call('slow', 'B')] }, 'Stopped.']);
  const { id, threadId } = await stack.submit({ agent: 'clerk', message: 'Do A and B.' });
  await until(() => gate.arrivals === 1);
  if (how === 'cancel') await stack.post(`/v1/runs/${id}/cancel`);
  const onBusy = how === 'cancel' ? 'enqueue' : 'replace';
  const next = await stack.submit({ agent: 'clerk', threadId, message: 'Stop!', onBusy });
  gate.open();

  expect(await stack.ended(next.id)).toMatchObject({ status: 'succeeded', reply: 'Stopped.' });
  expect([(await stack.read(id)).status, done]).toEqual(['cancelled', ['A']]);
  expect(results()).toEqual(['did A', expect.stringContaining('CANCELLED')]);
  expectOneResultForEachCall();
});

test('keeps streamed calls apart that have no index, an empty or repeated id, or no arguments', async () => {
  const sent = [
    ['', '{"what":"A"}'],
    ['same', '{"what":"B"}'],
    ['same', '{"what":"C"}'],
    ['', ''],
  ];
  const events = sent.map(([id, args]) => chunk({ tool_calls: [{ id, function: { name: 'look', arguments: args } }] }));
  model.play([{ events: [...events, chunk({}, 'tool_calls'), '[DONE]'] }, 'Done.']);

  expect((await stack.run({ agent: 'clerk', message: 'Look.' })).reply).toBe('Done.');
  expect(results()).toEqual(['did A', 'did B', 'did C', 'did nothing']);
  expectOneResultForEachCall();
});

const CUT = {
  events: [
    chunk({ content: 'Let me' }),
    chunk({ tool_calls: [{ index: 0, id: 'a', function: { name: 'look', arguments: '{"what":"A"}' } }] }),
  ],
  after: 'cut' as const,
};

test('asks again when the stream is cut in a call, and tells readers to drop the partial text', async () => {
  model.play(() => gate.pass().then(() => (gate.arrivals === 1 ? CUT : 'All is well.')));
  const { id } = await stack.submit({ agent: 'clerk', message: 'Look.' });
  const events = await followRun(stack, id);
  await events.hears('status');
  gate.open();
  await events.over;

  const told = events.heard.filter(({ event }) => event !== 'status' && event !== 'comment');
  expect(told.map(({ event, data }) => data.text ?? event)).toEqual('Let me|reset|All |is |well.|step|end'.split('|'));
  expect([events.of('end')[0]?.data.reply, done]).toEqual(['All is well.', []]);
});

test('gives up on a model whose stream is always cut, and never runs the partial call', async () => {
  model.play(() => CUT);
  const { id } = await stack.submit({ agent: 'clerk', message: 'Look.' });
  expect([(await stack.ended(id)).status, done]).toEqual(['failed', []]);
  expect(model.requests.length).toBeLessThanOrEqual(5);
});

test('reads back all that the model was sent, though no call stores the history again', async () => {
  model.play(() => 'y'.repeat(2000));
  const turns: { run: RunView; size: number }[] = [];
  for (let turn = 0; turn < 12; turn++) {
    const run = await stack.run({ agent: 'clerk', threadKey: 'long', message: `${turn} ${'x'.repeat(2000)}` });
    const [{ size }] = await stack.runtime.db.$queryRaw<[{ size: number }]>`
      SELECT ((SELECT sum(length(c::text)) FROM checkpoints c WHERE thread_id = ${run.threadId}::uuid) +
              (SELECT sum(length(c::text)) FROM calls c JOIN runs r ON r.id = run_id WHERE thread_id = ${run.threadId}::uuid))::int AS size`;
    turns.push({ run, size });
  }
  expect(turns[11]!.size / turns[5]!.size).toBeLessThan(2.1);

  for (const [turn, { run }] of turns.entries()) {
    const [step] = await stack.steps(run.id);
    const { args, result, usage } = await stack.get<CallView>(`/v1/calls/${step?.calls[0]?.id}`);
    expect(Object(args).messages).toEqual(model.requests[turn]?.messages);
    expect(JSON.stringify(result)).toContain(run.reply);
    expect([usage, run.usage]).toMatchObject([{ inputTokens: USAGE.prompt_tokens }, { ...usage }]);
  }
});

test("gates and audits an MCP server's tools as it does its own", async () => {
  const calls = [
    { name: 'get-sum', args: { a: 2, b: 3 } },
    { name: 'bank_pay', args: { amount: 5 } },
  ];
  model.play([{ calls }, 'Paid.']);
  const { id } = await stack.run({ agent: 'clerk', message: 'Pay 2 and 3.' });
  expect(bank.payments).toEqual([]);
  await stack.decide((await stack.pendingApproval(id)).id, 'approve');
  const { effects } = await stack.ended(id);

  expect(bank.payments).toEqual([{ amount: 5, key: effects[0]?.id }]);
  expect(results()).toEqual([expect.stringContaining('is 5'), 'Paid 5.']);
  const trail = (await stack.audit(id)).map(({ actor, action }) => `${actor} ${action}`);
  expect(trail.filter((line) => /^tool:|approval/.test(line))).toEqual([
    'tool:get-sum tool.succeeded',
    'tool:bank_pay approval.requested',
    'person:admin approval.approved',
    'tool:bank_pay tool.started',
    'tool:bank_pay tool.succeeded',
  ]);
});
