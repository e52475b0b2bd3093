import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { defineTool, z, type ApprovalPolicy, type Message } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import type { ApprovalView, RunView } from '../../api/types.ts';
import type { Client } from '../support/client.ts';
import { personWith } from '../support/people.ts';
import { anOrder, startShop } from '../support/shop.ts';
import { codeOf, lineAgent } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const POLICIES: Record<string, boolean | ApprovalPolicy<unknown>> = {
  none: false,
  one: { editable: true },
  two: { approvers: 2, editable: true },
  threeOthers: { approvers: 3, requesterMayApprove: false },
  admins: { roles: ['admin'], editable: true },
  others: { requesterMayApprove: false, editable: true },
  finance: { approvers: 2, groups: ['finance', 'treasury'], editable: true },
  treasury: { groups: ['treasury'] },
  legal: { groups: ['legal'] },
  soon: { expiresMs: 600_000 },
  fixed: true,
  ageing: { remindMs: 0, escalateMs: 200 },
  expired: { expiresMs: 100 },
  expiring: { expiresMs: 3_600_000 },
};

const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({ policy: z.string(), amount: z.int().positive() }),
  effect: 'idempotent',
  approval: ({ policy }) => POLICIES[policy] ?? true,
  describe: ({ amount }) => `Pay "${amount}"`,
  facts: ({ amount }) => ({ Amount: amount }),
  run: ({ amount }) => amount,
});
const paying = lineAgent(
  'pays',
  {
    async pay({ key, n }, ctx) {
      const log: (string | number)[] = [];
      for (let call = 0; call <= n; call++)
        log.push(await ctx.call(pay, { policy: key, amount: 100 }, { facts: { Note: 'urgent' } }).catch(codeOf));
      return { log };
    },
  },
  { tools: [pay] },
);
const delegating = lineAgent('delegates', {
  start: async (_state, ctx) => ({ key: (await ctx.startRun({ agent: 'pays', input: { key: 'others' } })).id }),
});

const payDollars = defineTool({
  name: 'pay-dollars',
  description: '',
  input: z.object({ memo: z.string(), amount: z.number().transform((dollars) => dollars * 100) }),
  approval: { editable: true },
  run: ({ amount }) => amount,
});
const converting = lineAgent(
  'converts',
  { pay: async (_state, ctx) => ({ log: [await ctx.call(payDollars, { memo: 'a', amount: 12.5 })] }) },
  { tools: [payDollars] },
);

const shop = await startShop({
  orders: [
    anOrder({ id: 'W1', total: 49_999 }),
    anOrder({ id: 'W2', total: 50_000 }),
    anOrder({ id: 'W3', currency: 'EUR' }),
    anOrder({ id: 'W1004' }),
  ],
});
afterAll(() => shop.stop());
const stack = useStack({
  config: { agents: [paying, delegating, converting, ...afterSales({ shop: httpShop({ url: shop.url }) })] },
});

let first: Client, firstAgain: Client, second: Client;
beforeAll(async () => {
  [first, firstAgain, second] = [
    await personWith(stack, 'approver', 'first'),
    await personWith(stack, 'approver', 'first'),
    await personWith(stack, 'approver', 'second'),
  ];
});

const ask = async (policy: string, n = 0) =>
  stack.pendingApproval((await stack.submit({ agent: 'pays', input: { key: policy, n } })).id);
const approve = async (person: Client, { id }: ApprovalView, more = {}) =>
  (await person.send('POST', `/v1/approvals/${id}/decisions`, { decision: 'approve', ...more })).body;
const outcome = async ({ runId }: ApprovalView) => (await stack.ended(runId)).output.log;

test('a policy can ask for no approval', async () => {
  expect((await stack.run({ agent: 'pays', input: { key: 'none' } })).output.log).toEqual([100]);
});

test('two approvers must be two people, whatever keys they hold', async () => {
  const approval = await ask('two');
  expect(await approve(first, approval)).toMatchObject({ status: 'pending', mayDecide: false });
  expect((await approve(firstAgain, approval)).code).toBe('ALREADY_DECIDED');
  expect((await stack.read(approval.runId)).status).toBe('waiting');
  expect(await approve(second, approval)).toMatchObject({
    status: 'approved',
    decisions: [{ by: 'first' }, { by: 'second' }],
  });
  expect(await outcome(approval)).toEqual([100]);
});

test('a second spelling of a name is no second person', async () => {
  const approval = await ask('two');
  await approve(first, approval);
  for (const name of ['First', 'fírst', 'fi rst\u3164']) {
    const namesake = await personWith(stack, 'approver', name);
    expect(await namesake.get(`/v1/approvals/${approval.id}`)).toMatchObject({ mayDecide: false, hasDecided: true });
    expect((await approve(namesake, approval)).code).toBe('ALREADY_DECIDED');
  }
});

test('a requester cannot approve under another spelling', async () => {
  const approval = await ask('others');
  expect((await approve(await personWith(stack, 'approver', 'Admin'), approval)).code).toBe('OWN_REQUEST');
});

test("stored signatures count once for each person, and the barred requester's not at all", async () => {
  const approval = await ask('threeOthers');
  const data = ['ann', 'Ann', 'ADMIN'].map((by) => ({ approvalId: approval.id, revision: 1, by, isApproval: true }));
  await stack.runtime.db.decision.createMany({ data });
  expect(await approve(first, approval)).toMatchObject({ status: 'pending', signed: 2 });
  expect(await approve(second, approval)).toMatchObject({ status: 'approved', signed: 3 });
});

test('one rejection settles it', async () => {
  const approval = await ask('two');
  await approve(first, approval);
  await second.decide(approval.id, 'reject');
  expect((await approve(stack, approval)).code).toBe('APPROVAL_SETTLED');
  expect(await outcome(approval)).toEqual(['APPROVAL_REJECTED']);
});

test('only the roles of the policy decide', async () => {
  const approval = await ask('admins');
  expect(await approve(first, approval)).toMatchObject({ status: 403, code: 'ROLE_NOT_ALLOWED' });
  expect((await approve(stack, approval)).status).toBe('approved');
});

test('a barred requester cannot approve, not even through a run that theirs started', async () => {
  const started = await stack.run({ agent: 'delegates' });
  for (const approval of [await ask('others'), await stack.pendingApproval(started.output.key as string)]) {
    expect(await approve(stack, approval)).toMatchObject({ status: 403, code: 'OWN_REQUEST' });
    expect((await approve(first, approval)).status).toBe('approved');
  }
});

test('the requester of a fork is whoever forked it', async () => {
  const forker = await personWith(stack, 'admin', 'forker');
  const { runId } = await ask('others');
  const [step] = await stack.steps(runId);
  const fork = await forker.post<RunView>(`/v1/runs/${runId}/fork`, { stepId: step!.id });
  const approval = await stack.pendingApproval(fork.id);
  expect(await approve(forker, approval)).toMatchObject({ status: 403, code: 'OWN_REQUEST' });
  expect((await approve(stack, approval)).status).toBe('approved');
});

test('an edit voids earlier signatures, and is shown to the next approver', async () => {
  const approval = await ask('two');
  expect(approval).toMatchObject({ summary: 'Pay "100"', facts: { Amount: 100, Note: 'urgent' }, isEditable: true });
  await approve(first, approval);
  const edited = await approve(second, approval, { args: { policy: 'two', amount: 40 } });
  expect(edited).toMatchObject({
    status: 'pending',
    revision: 2,
    summary: 'Pay "40"',
    facts: { Amount: 40, Note: 'urgent' },
  });
  expect((await approve(first, approval)).code).toBe('STALE_REVISION');
  await approve(first, approval, { revision: 2 });
  expect(await outcome(approval)).toEqual([40]);
  expect(
    (await stack.list<ApprovalView>(`/v1/approvals?q=${encodeURIComponent('pay "40"')}`)).map(({ id }) => id),
  ).toEqual([approval.id]);
});

test('past decisions are searched without the pending ones, and by their comments', async () => {
  const [signed, rejected] = [await ask('two'), await ask('two')];
  await approve(first, signed, { comment: 'The "parcel" came back.' });
  await stack.decide(rejected.id, 'reject', { comment: 'No "Parcel" was sent.' });
  const found = async (query: string) => (await stack.list<ApprovalView>(`/v1/approvals?${query}`)).map(({ id }) => id);
  expect(await found('q="parcel"')).toEqual([rejected.id, signed.id]);
  expect(await found('q="parcel"&status=settled')).toEqual([rejected.id]);
});

test('an edited call that is asked for again needs its own approval', async () => {
  const approval = await ask('one', 1);
  await approve(first, approval, { args: { policy: 'one', amount: 40 } });
  const again = await stack.pendingApproval(approval.runId);
  expect(again).toMatchObject({ args: { amount: 100 }, decisions: [] });
  await first.decide(again.id, 'reject');
  expect(await outcome(approval)).toEqual([40, 'APPROVAL_REJECTED']);
});

test('an edit is validated, and judged by the policy that it falls under', async () => {
  const approval = await ask('one');
  expect(await approve(first, approval, { args: { policy: 'one', amount: -1 } })).toMatchObject({
    status: 400,
    detail: expect.stringContaining('amount'),
  });
  expect((await approve(first, approval, { args: { policy: 'one', amount: 100, amout: 40 } })).detail).toContain(
    'args.amout',
  );
  expect((await approve(first, approval, { args: { policy: 'admins', amount: 1 } })).code).toBe('ROLE_NOT_ALLOWED');
  expect(await approve(first, approval, { args: { policy: 'two', amount: 900 } })).toMatchObject({
    status: 'pending',
    required: 2,
    revision: 2,
  });

  const fixed = await ask('fixed');
  expect([fixed.isEditable, (await approve(first, fixed, { args: { policy: 'fixed', amount: 1 } })).code]).toEqual([
    false,
    'EDIT_NOT_ALLOWED',
  ]);
});

test.each([
  ['two', { status: 'pending', required: 2 }],
  ['admins', { roles: ['admin'] }],
])('an edit does not ease the policy "%s" that the request fell under', async (policy, kept) => {
  expect(await approve(stack, await ask(policy), { args: { policy: 'one', amount: 1 } })).toMatchObject(kept);
});

test('arguments that the schema has transformed cannot be edited, since it would transform them again', async () => {
  const approval = await stack.pendingApproval((await stack.submit({ agent: 'converts' })).id);
  expect(approval).toMatchObject({ args: { amount: 1250 }, isEditable: false });
  expect((await approve(first, approval, { args: { memo: 'b', amount: 1250 } })).code).toBe('EDIT_NOT_ALLOWED');
});

test('reminds once, then escalates once', async () => {
  const { id, runId } = await ask('ageing');
  await until(async () => (await stack.get<ApprovalView>(`/v1/approvals/${id}`)).overdue === 'escalated');
  const actions = (await stack.audit(runId))
    .map(({ action }) => action)
    .filter((action) => action.startsWith('approval'));
  expect(actions).toEqual(['approval.requested', 'approval.reminded', 'approval.escalated']);
});

test('an expiry never pays, and cannot be extended afterwards', async () => {
  const { id } = await stack.submit({ agent: 'pays', input: { key: 'expired' } });
  expect((await stack.ended(id)).output.log).toEqual(['APPROVAL_EXPIRED']);
  const [approval] = (await stack.approvals(id)) as [ApprovalView];
  expect((await approve(first, approval)).status).toBe(409);
  expect(
    (await stack.send('POST', `/v1/approvals/${approval.id}/extension`, { expiresAt: '2999-01-01T00:00:00Z' })).status,
  ).toBe(409);
});

test('an admin can move an expiry later, and only later', async () => {
  const { id, runId } = await ask('expiring');
  const expiresAt = '2999-01-01T00:00:00.000Z';
  expect(await stack.post(`/v1/approvals/${id}/extension`, { expiresAt })).toMatchObject({ expiresAt });
  expect((await stack.read(runId)).waitingFor).toEqual([{ kind: 'approval', id, until: expiresAt }]);
  expect(
    (await stack.send('POST', `/v1/approvals/${id}/extension`, { expiresAt: '2998-01-01T00:00:00Z' })).status,
  ).toBe(400);
});

test.each([
  ['W1', 1],
  ['W2', 2],
  ['W3', 2],
])('the refund of order %s needs %i approvers', async (orderId, required) => {
  const { id } = await stack.submit({ agent: 'refund', userId: 'ada', input: { orderId } });
  expect(await stack.pendingApproval(id)).toMatchObject({ required, facts: { Items: 'Kettle', Status: 'delivered' } });
});

test('a refund can only be lowered, and the customer is told what was really paid', async () => {
  const asked = await stack.run({ agent: 'after-sales', userId: 'ada', message: 'Please refund order W1004' });
  const approval = await stack.pendingApproval(asked.output.refundRunId as string);
  const edit = (changes: object) => approve(first, approval, { args: { ...(approval.args as object), ...changes } });
  for (const changes of [{ amount: 10_001 }, { orderId: 'W1' }, { currency: 'JPY' }])
    expect(await edit(changes)).toMatchObject({
      code: 'EDIT_NOT_ALLOWED',
      detail: expect.stringContaining('lower the amount'),
    });
  await edit({ amount: 4000 });

  const told = await until(async () => ((await stack.thread(asked.threadId)).state.messages as Message[])[2]);
  expect(told.content).toContain('$40.00');
  expect(shop.ledger.refunds).toMatchObject([{ orderId: 'W1004', amount: 4000 }]);
});

const memberOf = (name: string, ...groups: string[]) => personWith(stack, 'approver', name, undefined, { groups });
const takeBack = async (person: Client, { id }: ApprovalView) =>
  (await person.send('DELETE', `/v1/approvals/${id}/decisions`)).body;

test("only members of a policy's groups decide, whatever their role", async () => {
  const approval = await ask('finance');
  expect(approval).toMatchObject({ groups: ['finance', 'treasury'], mayDecide: false });
  expect((await approve(stack, approval)).code).toBe('GROUP_NOT_ALLOWED');
  expect((await approve(await memberOf('lee', 'legal'), approval, { decision: 'reject' })).code).toBe(
    'GROUP_NOT_ALLOWED',
  );
  expect(await approve(await memberOf('fay', ' finance '), approval)).toMatchObject({ status: 'pending' });
  expect((await approve(await memberOf('Fay', 'treasury'), approval)).code).toBe('ALREADY_DECIDED');
  expect(await approve(await memberOf('tom', 'treasury'), approval)).toMatchObject({ status: 'approved' });
});

test('an edit narrows the groups, and never widens or swaps them', async () => {
  const approval = await ask('finance');
  const [fay, all] = [await memberOf('fay', 'finance'), await memberOf('al', 'finance', 'treasury', 'legal')];
  const edit = (person: Client, policy: string, revision: number) =>
    approve(person, approval, { args: { policy, amount: 100 }, revision });
  expect(await edit(fay, 'none', 1)).toMatchObject({ groups: ['finance', 'treasury'], required: 2, status: 'pending' });
  expect((await edit(all, 'legal', 2)).code).toBe('EDIT_NOT_ALLOWED');
  expect((await edit(await memberOf('flo', 'finance'), 'treasury', 2)).code).toBe('GROUP_NOT_ALLOWED');
  expect(await edit(all, 'treasury', 2)).toMatchObject({ groups: ['treasury'], required: 2, status: 'pending' });
});

test('a signature that is taken back no longer counts, and the trail keeps both', async () => {
  const approval = await ask('two');
  await approve(first, approval);
  expect((await takeBack(second, approval)).code).toBe('NOT_SIGNED');
  expect(await takeBack(await memberOf('FIRST'), approval)).toMatchObject({
    signed: 0,
    decisions: [],
    mayDecide: true,
  });
  expect(await approve(second, approval)).toMatchObject({ status: 'pending', signed: 1 });
  expect(await approve(first, approval)).toMatchObject({ status: 'approved' });
  expect((await takeBack(first, approval)).code).toBe('APPROVAL_SETTLED');
  const trail = (await stack.audit(approval.runId)).filter(({ action }) => action.endsWith('signed'));
  expect(trail.map(({ actor, action }) => `${actor} ${action}`).toSorted()).toEqual([
    'person:FIRST approval.unsigned',
    'person:first approval.signed',
    'person:second approval.signed',
  ]);
});

test('my queue holds what I can still sign, most urgent first, page by page', async () => {
  const boss = await personWith(stack, 'admin', 'boss', 'queue');
  const me = await personWith(stack, 'approver', 'BOSS', 'queue', { groups: ['finance'] });
  const ids: Record<string, string> = {};
  for (const key of ['others', 'two', 'one', 'legal', 'admins', 'finance', 'expiring', 'soon', 'ageing'])
    ids[key] = (await boss.pendingApproval((await boss.submit({ agent: 'pays', input: { key } })).id)).id;
  await boss.decide(ids.two!, 'approve');
  await until(async () => (await me.get<ApprovalView>(`/v1/approvals/${ids.ageing}`)).overdue === 'escalated');

  const listed: string[] = [];
  for (let cursor: string | null = ''; cursor !== null;) {
    const page: { data: ApprovalView[]; nextCursor: string | null } = await me.get(
      `/v1/approvals?mine=true&limit=1${cursor && `&cursor=${cursor}`}`,
    );
    listed.push(...page.data.map(({ args }) => (args as { policy: string }).policy));
    cursor = page.nextCursor;
  }
  expect(listed).toEqual(['ageing', 'soon', 'expiring', 'one', 'finance']);
  expect((await me.send('GET', `/v1/approvals?mine=true&cursor=${ids.one}`)).status).toBe(400);
  expect(await (await personWith(stack, 'viewer', 'eve', 'queue')).get('/v1/approvals?mine=true')).toMatchObject({
    data: [],
  });
});
