import { beforeAll, expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import type { AuditView, ListedRun, RunView } from '../../api/types.ts';
import { audit } from '../../runtime/audit/record.ts';
import { endUser, JWT_SECRET, personWith } from '../support/people.ts';
import { latch, lineAgent } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { isOnServers } from '../support/storage.ts';

const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({ orderId: z.string(), amount: z.int() }),
  effect: 'idempotent',
  approval: { editable: true },
  money: ({ amount }) => ({ amount, currency: 'USD' }),
  run: () => 'paid',
});
const agents = [
  lineAgent('chat', { rest: () => ({}) }, { endUsers: true }),
  lineAgent('asker', { ask: async (_state, ctx) => ({ log: [await ctx.interrupt('Which order?')] }) }),
  lineAgent(
    'payer',
    { pay: async ({ n }, ctx) => ({ log: [await ctx.call(pay, { orderId: `W${n}`, amount: 500 })] }) },
    { tools: [pay], endUsers: true },
  ),
];
const stack = useStack({ config: { agents }, env: { HOLDPOINT_JWT_SECRET: JWT_SECRET } });

const find = async (q: string, who: Pick<typeof stack, 'list'> = stack) =>
  (await who.list<ListedRun>(`/v1/runs?q=${encodeURIComponent(q)}`)).map(({ id }) => id);
const say = (message: string, more = {}) => stack.run({ agent: 'chat', message, ...more });

let english: RunView;
let chinese: RunView;
beforeAll(async () => {
  english = await say('Please refund order #10086.\nThe Café box was missing a cable\0.', {
    userId: 'ada@example.com',
    threadKey: 'ticket-77',
    metadata: { channel: 'storefront' },
  });
  chinese = await say('订单10087少了一根线，请退款');
  await say('Order 100860 has come. See 0a0a0a0a-1234-4000-8000-00000000000a.');
});

test.each([
  '10086',
  '#10086',
  '10086 ',
  '１００８６',
  'CABLE 10086',
  'the café',
  'ada@example.com',
  'ticket-77',
  'storefront',
])('"%s" finds its run, and no other', async (q) => expect(await find(q)).toEqual([english.id]));

test.each(['10087', '订单10087', '退款', '线', '少了一根线 10087'])('"%s" finds the Chinese run', async (q) =>
  expect(await find(q)).toEqual([chinese.id]),
);

test.each(['1008', '10086 grinder', '1234', '款退', '#', "%' OR 1=1 --", 'content'])('"%s" finds nothing', async (q) =>
  expect(await find(q)).toEqual([]),
);

test('finds a run by its id, the end that lists show, and its thread', async () => {
  for (const q of [english.id, english.id.slice(-8), ` ${english.threadId.toUpperCase()} `])
    expect(await find(q)).toEqual([english.id]);
});

test('finds the arguments of an effect while it waits and once it is edited, with its trail, export and payment', async () => {
  const { id } = await stack.run({ agent: 'payer', input: { n: 41 } });
  const approval = await stack.pendingApproval(id);
  expect([await find('w41'), await find(approval.id)]).toEqual([[id], [id]]);
  await stack.decide(approval.id, 'approve', { args: { orderId: 'X42', amount: 400 } });
  await stack.ended(id);

  const trail = await stack.audit(id);
  expect(await stack.list<AuditView>('/v1/audit?q=X42')).toEqual(trail);
  expect((await stack.get<string>('/v1/audit/export.jsonl?q=X42')).trim().split('\n')).toHaveLength(trail.length);
  expect(await stack.list('/v1/ledger?q=X42')).toMatchObject([{ runId: id, amount: 400 }]);
  expect(await stack.list('/v1/ledger?q=10086')).toEqual([]);
  expect([await find('#400'), await find('#500')]).toEqual([[], []]);
  expect(await stack.list('/v1/approvals?about=X42')).toMatchObject([{ id: approval.id }]);
  expect(await stack.list('/v1/approvals?about=10086')).toEqual([]);
});

test('finds the answer to a question', async () => {
  const { id, interrupts } = await stack.run({ agent: 'asker' });
  expect(await find('ORD-12-34')).toEqual([]);
  await stack.post(`/v1/runs/${id}/resume`, { interruptId: interrupts[0]!.id, value: 'It is ORD-12-34' });
  expect(await find('ord-12-34')).toEqual([id]);
});

test('shows another tenant nothing, and an end user only what they said', async () => {
  const foreigner = await personWith(stack, 'admin', 'admin', 'other');
  expect([await find('10086', foreigner), await foreigner.list('/v1/audit?q=10086')]).toEqual([[], []]);
  const bob = await endUser(stack, 'bob');
  const { id } = await bob.run({ agent: 'payer', message: 'Refund my kettle' });
  expect([await find('kettle', bob), await find('w0', bob), await find('10086', bob)]).toEqual([[id], [], []]);
  expect(await find('w0')).toEqual([id]);
});

test('erasing a user leaves none of their words in the index', async () => {
  const { id } = await say('My zither is out of tune', { userId: 'gone' });
  expect(await find('zither')).toEqual([id]);
  await stack.send('DELETE', '/v1/users/gone');
  expect([await find('zither'), await stack.list('/v1/audit?q=zither')]).toEqual([[], []]);
  expect(JSON.stringify(await stack.runtime.db.runTerms.findMany())).not.toMatch(/zither|gone/);
});

// The embedded database has one connection, so its transactions cannot overlap.
(isOnServers ? test : test.skip)('finds words whose record commits after later ones were indexed', async () => {
  const { id } = await say('Nothing yet');
  const [written, mayCommit] = [latch(), latch()];
  await find('yet');
  const slow = stack.runtime.writer.transaction('upkeep', async (write) => {
    await write.sql.run.update({ where: { id }, data: { metadata: { late: 'straggler' } } });
    await audit(write, { tenant: 'default', runId: id, actor: 'system', action: 'state.updated' });
    written.open();
    await mayCommit.passed;
  });
  await written.passed;
  const later = await say('An overtaker');
  expect(await find('overtaker')).toEqual([later.id]);
  mayCommit.open();
  await slow;
  expect(await find('straggler')).toEqual([id]);
});
