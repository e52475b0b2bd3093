import { afterAll, beforeEach, expect, test } from '@jest/globals';
import { defineAgent, defineTool, toolLoop, ToolError, z } from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';
import type { ApprovalView, RunView } from '../../../api/types.ts';
import { startModelServer, type Received } from '../../support/model-server.ts';
import { endUser, JWT_SECRET } from '../../support/people.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

let paid: number[];
beforeEach(() => {
  paid = [];
  model.play(relay);
});

const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({ amount: z.int(), currency: z.string().default('USD') }),
  effect: 'at-most-once',
  money: (args) => args,
  approval: { editable: true },
  allowance: { each: { USD: 10 }, total: { USD: 15 }, perMs: 3_600_000, key: (_args, ctx) => ctx.threadId },
  run({ amount }) {
    if (amount === 666) throw new ToolError('DECLINED', 'The bank said no.');
    paid.push(amount);
    return `Paid ${amount}`;
  },
});

/** Pays each number that the user says, and repeats what a tool answers. */
function relay({ messages }: Received) {
  const { role, content } = messages.at(-1)!;
  const amounts = role === 'user' ? ((content as string).match(/\d+/g) ?? []) : [];
  if (amounts.length === 0) return `Heard: ${content as string}`;
  return { calls: amounts.map((amount) => ({ name: 'pay', args: { amount: Number(amount) } })) };
}

const model = await startModelServer();
const graph = toolLoop({ tools: [pay], waitForApproval: false });
const clerk = defineAgent({ name: 'clerk', graph });
const stack = useStack({ config: { agents: [clerk] }, env: { ...model.env, HOLDPOINT_JWT_SECRET: JWT_SECRET } });
afterAll(() => model.close());

const say = (userId: string, message: string) => stack.run({ agent: 'clerk', userId, threadKey: 'k', message });
const callsOf = (userId: string) => stack.list<RunView>(`/v1/runs?agent=clerk.call&userId=${userId}`);
const approvalOf = async (userId: string) =>
  stack.pendingApproval((await until(async () => (await callsOf(userId))[0])).id);

/** Waits until the outcome of the user's last call has been told, and gives the last thing that was said. */
async function told(userId: string, threadId: string) {
  const report = await until(
    async () => (await stack.list<RunView>(`/v1/runs?agent=clerk.report&userId=${userId}`))[0],
  );
  expect((await stack.ended(report.id)).status).toBe('succeeded');
  return async () => ((await stack.thread(threadId)).state.messages as { content: string }[]).at(-1)?.content;
}

test('talks on while a call waits, asks for it once, and tells the result when it comes', async () => {
  const { status, reply, threadId } = await say('ann', 'Pay 500');
  expect([status, reply]).toEqual(['succeeded', expect.stringContaining('waits for a person')]);
  expect((await say('ann', 'Hello?')).reply).toBe('Heard: Hello?');
  expect((await say('ann', 'I said 500')).reply).toContain('is not made twice');
  await approvalOf('ann');
  expect([(await callsOf('ann')).length, paid]).toEqual([1, []]);

  await stack.decide((await approvalOf('ann')).id, 'approve', { args: { amount: 400 } });
  expect(await (await told('ann', threadId))()).toMatch(/^Heard: An approver changed.*Paid 400$/s);
  expect(await stack.list('/v1/ledger')).toMatchObject([{ amount: 400, status: 'paid' }]);
  expect((await say('ann', 'Now 500 again')).reply).toContain('waits for a person');
});

test("shows an end user neither the tool's result nor an approver's edit", async () => {
  const { threadId } = await say('eve', 'Pay 500');
  await stack.decide((await approvalOf('eve')).id, 'approve', { args: { amount: 400 } });
  await told('eve', threadId);
  const [call] = await callsOf('eve');
  const eve = await endUser(stack, 'eve');
  expect((await stack.ended(call!.id)).output).toMatchObject({ result: 'Paid 400' });
  expect((await eve.get<RunView>(`/v1/runs/${call!.id}`)).output).toEqual({});
  expect((await eve.thread(call!.threadId)).state).toEqual({});
});

test('makes a call within the allowance at once, in the same run', async () => {
  expect((await say('bob', 'Pay 5')).reply).toBe('Heard: Paid 5');
  expect(await callsOf('bob')).toEqual([]);
});

test.each([
  ['APPROVAL_REJECTED', ({ id }: ApprovalView) => stack.decide(id, 'reject', { comment: 'No.' })],
  ['CANCELLED', ({ runId }: ApprovalView) => stack.post(`/v1/runs/${runId}/cancel`)],
])('tells the model of a call that ended as %s', async (code, end) => {
  const { threadId } = await say(code, 'Pay 500');
  await end(await approvalOf(code));
  expect(await (await told(code, threadId))()).toContain(code);
  expect(paid).toEqual([]);
});

test('tells the user itself when the model cannot', async () => {
  const { threadId } = await say('cy', 'Pay 500');
  model.play(() => ({ status: 400 }));
  await stack.decide((await approvalOf('cy')).id, 'approve');
  const lastSaid = await told('cy', threadId);
  await until(async () => (await lastSaid())?.endsWith('has been carried out.'));
  expect(paid).toEqual([500]);
});

test('asks a person once the allowance of the conversation is spent', async () => {
  await say('al', 'Pay 10');
  await say('al', 'Pay 9');
  expect([(await approvalOf('al')).args, paid]).toEqual([{ amount: 9, currency: 'USD' }, [10]]);
});

test('does not retry a call whose failure has been told', async () => {
  const { threadId } = await say('fay', 'Pay 666');
  const { id, runId } = await approvalOf('fay');
  await stack.decide(id, 'approve');
  expect(await (await told('fay', threadId))()).toContain('DECLINED');
  expect((await stack.send('POST', `/v1/runs/${runId}/retry`)).body).toMatchObject({ code: 'NOT_RETRYABLE' });
});

test('tells the user itself when staff have taken the thread', async () => {
  const { threadId } = await say('gil', 'Pay 500');
  model.play(() => ({ calls: [{ name: 'no_such_tool' }] }));
  expect((await say('gil', 'Hello?')).handoffId).not.toBeNull();
  model.play(relay);
  await stack.decide((await approvalOf('gil')).id, 'approve');
  const lastSaid = await told('gil', threadId);
  await until(async () => (await lastSaid())?.endsWith('has been carried out.'));
  expect(paid).toEqual([500]);
});

test('lets one conversation open ten requests, and no more', async () => {
  const { reply } = await say('di', Array.from({ length: 11 }, (_, n) => 100 + n).join(' '));
  const reports = await stack.list('/v1/runs?agent=clerk.report&userId=di');
  expect([reply, reports.length]).toEqual([expect.stringContaining('TOO_MANY_PENDING'), 10]);
});

test('pausing the agent holds the calls that it has set aside', async () => {
  const { threadId } = await say('ed', 'Pay 500');
  const { id, runId } = await approvalOf('ed');
  await stack.post('/v1/agents/clerk/pause');
  await stack.decide(id, 'approve');
  await until(async () => (await stack.read(runId)).waitingFor[0]?.kind === 'paused');
  expect(paid).toEqual([]);
  await stack.post('/v1/agents/clerk/resume');
  expect(await (await told('ed', threadId))()).toBe('Heard: Paid 500');
});

test('no caller can make a call, or report a result, in its name', async () => {
  for (const agent of ['clerk.call', 'clerk.report'])
    expect((await stack.send('POST', '/v1/runs', { agent, input: { tool: 'pay', args: {} } })).status).toBe(403);
});

test('works the same in the test kit', async () => {
  const script = scriptedModel([{ calls: [{ name: 'pay', args: { amount: 500 } }] }, 'It waits.', 'It is paid.']);
  const kit = testKit(clerk, { model: script, tools: { pay: () => 'Faked' } });
  const run = await kit.run({ message: 'Pay' });
  expect([run.status, run.reply]).toEqual(['succeeded', 'It waits.']);
  await kit.runs.find(({ agent }) => agent === 'clerk.call')!.approve();
  expect(run.thread.state.messages).toMatchObject([
    {},
    {},
    {},
    {},
    {},
    { content: 'Faked' },
    { content: 'It is paid.' },
  ]);
  expect(() => testKit(defineAgent({ name: 'deaf', graph, input: [] }))).toThrow('must take "messages" as input');
});
