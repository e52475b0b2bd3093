// What only a whole Holdpoint has: tenants, the trail, forks, erasure, expiry, restores and exports.
import { expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import type { Allowance, DayTotal, Payment } from 'holdpoint/client';
import type { RunView, Verification } from '../../../api/types.ts';
import { dropExpiredEvents } from '../../../runtime/events/event-rows.ts';
import { markRestored } from '../../../runtime/restore/mark-restored.ts';
import { oneNodeAgent } from '../../support/one-node-agent.ts';
import { personWith } from '../../support/people.ts';
import { codeOf, times } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

const tool = { description: '', input: z.object({ amount: z.int() }), effect: 'idempotent', run: () => 'ok' } as const;
const money = ({ amount }: { amount: number }) => ({ amount, currency: 'USD' });
const giveBack = defineTool({ ...tool, name: 'give_back', money: ({ amount }) => money({ amount: -amount }) });
const charge = defineTool({ ...tool, name: 'charge', money, undo: { tool: giveBack, args: (args) => args } });
const pay = defineTool({
  ...tool,
  name: 'pay',
  money,
  approval: true,
  allowance: { each: { USD: 100 }, total: { USD: 100 }, perMs: 3_600_000, key: (_args, ctx) => ctx.userId },
});
const bulk = defineTool({ ...tool, name: 'bulk', money });

const stack = useStack({
  config: {
    agents: [
      oneNodeAgent('waits', (ctx, key) => ctx.waitForEvent('parcel', { key: key as string })),
      oneNodeAgent('races', (ctx) =>
        Promise.race([ctx.sleep(3_600_000).then(() => 'slept'), ctx.waitForEvent('parcel', { key: 'punctual' })]),
      ),
      oneNodeAgent('awaits', (ctx, id) => ctx.waitForRun(id as string).catch(codeOf)),
      oneNodeAgent('pays', (ctx, amount) => ctx.call(pay, { amount: amount as number }), [pay]),
      oneNodeAgent('charges', (ctx) => ctx.call(charge, { amount: 5 }).then(() => ctx.interrupt('?')), [charge]),
      oneNodeAgent('bulk', (ctx) => times(205, (n) => ctx.call(bulk, { amount: n }, { key: String(n) })), [bulk]),
    ],
  },
});

const run = (agent: string, given?: unknown, more = {}) => stack.run({ agent, input: { given }, ...more });
const send = (key: string, data?: unknown, headers = {}) =>
  stack.post('/v1/events', { name: 'parcel', key, data }, headers);
const actionsOf = async (runId: string) => (await stack.audit(runId)).map(({ action }) => action);
const allowance = async () => (await stack.list<Allowance>('/v1/allowances'))[0];
const kindOf = ({ status, waitingFor }: RunView) => waitingFor[0]?.kind ?? status;

async function tablesHolding(text: string) {
  const { db } = stack.runtime;
  const tables = await db.$queryRaw<
    { name: string }[]
  >`SELECT tablename::text AS name FROM pg_tables WHERE schemaname = current_schema()`;
  const holding: string[] = [];
  for (const { name } of tables) {
    const rows = await db.$queryRawUnsafe<unknown[]>(
      `SELECT 1 AS one FROM ${name} t WHERE strpos(t::text, $1) > 0`,
      text,
    );
    if (rows.length > 0) holding.push(name);
  }
  return holding;
}

test("an event reaches only its own tenant's runs, and the trail follows it to its run", async () => {
  const { id } = await run('waits', 'mine');
  const other = await personWith(stack, 'client', 'warehouse', 'other');
  await other.post('/v1/events', { name: 'parcel', key: 'mine', data: 'theirs' });
  const event = await send('mine', 'ours');
  expect((await stack.ended(id)).output.result).toBe('ours');
  expect(await stack.audit(id)).toContainEqual(
    expect.objectContaining({
      action: 'wait.ended',
      detail: expect.objectContaining({ eventId: event.id, key: 'mine' }),
    }),
  );
  expect(await stack.list('/v1/audit?action=event.received')).toMatchObject([
    { actor: 'person:admin', detail: { eventId: event.id } },
  ]);
});

test('twenty sends of one idempotency key at once are one event', async () => {
  const receipts = await times(20, () => send('burst', 1, { 'idempotency-key': 'burst' }));
  expect(new Set(receipts.map(({ id }) => id)).size).toBe(1);
});

test('an event is gone after its time, unless a run that waited for it has yet to take it', async () => {
  const { db, writer } = stack.runtime;
  const { id } = await run('waits', 'held up');
  await stack.post('/v1/agents/waits/pause');
  const events = [await send('held up', 'kept'), await send('unwanted')];
  const where = { id: { in: events.map((event) => event.id) } };
  await db.$executeRaw`UPDATE events SET expires_at = received_at WHERE id = ANY(${where.id.in}::uuid[])`;
  await writer.statement('upkeep', (write) => dropExpiredEvents(write, 100));
  expect(await db.event.count({ where })).toBe(1);
  await stack.post('/v1/agents/waits/resume');
  expect((await stack.ended(id)).output.result).toBe('kept');
  expect(kindOf(await run('waits', 'held up'))).toBe('event');
});

test('an event that came in time beats a sleep, however late a worker sees both', async () => {
  const { id } = await run('races');
  await stack.post('/v1/agents/races/pause');
  await send('punctual', 'in time');
  await stack.runtime.db
    .$executeRaw`UPDATE calls SET not_before = now() + interval '1 ms' WHERE run_id = ${id}::uuid AND kind = 'sleep'`;
  await stack.post('/v1/agents/races/resume');
  expect((await stack.ended(id)).output.result).toBe('in time');
});

test('one name and key hold a stated number of events', async () => {
  const { id } = await send('busy');
  await stack.runtime.db.$executeRaw`
    INSERT INTO events (id, topic, received_at, expires_at)
    SELECT gen_random_uuid(), topic, received_at, expires_at FROM events, generate_series(2, 10000) WHERE id = ${id}::uuid`;
  await expect(send('busy')).rejects.toThrow('TOO_MANY_EVENTS');
});

test('an erasure takes the events that only its runs waited for, and their repeats stay harmless', async () => {
  const [erased, kept] = [await run('waits', 'secret key'), await run('waits', 'shared')];
  const sharing = await run('waits', 'shared');
  await send('secret key', 'secret data', { 'idempotency-key': 'hook' });
  await send('shared', 'for both');
  await Promise.all([erased, kept, sharing].map(({ id }) => stack.ended(id)));
  expect(await tablesHolding('secret data')).toContain('events');
  for (const { threadId } of [erased, sharing]) await stack.send('DELETE', `/v1/threads/${threadId}`);
  await send('secret key', 'secret data', { 'idempotency-key': 'hook' });
  expect(await tablesHolding('secret')).toEqual([]);
  expect((await run('waits', 'shared')).output.result).toBe('for both');
});

test("an erasure leaves an event that came after its run's end, for a run that has yet to wait", async () => {
  await send('sku', 'old');
  const { threadId } = await run('waits', 'sku');
  await until(
    async () =>
      (
        await stack.runtime.db.$queryRaw<
          unknown[]
        >`SELECT 1 AS past FROM runs WHERE thread_id = ${threadId}::uuid AND finished_at + interval '2 ms' < now()`
      ).length,
  );
  await send('sku', 'fresh');
  await stack.send('DELETE', `/v1/threads/${threadId}`);
  expect((await run('waits', 'sku')).output.result).toBe('fresh');
});

test('erasing an awaited run tells the run that waits, and takes back what another has read of it', async () => {
  const [live, ended] = [await run('waits', 'nothing'), await run('waits', 'read')];
  const [waiting, reader] = [await run('awaits', live.id), await run('awaits', ended.id)];
  await send('read');
  await stack.ended(reader.id);
  for (const { threadId } of [live, ended]) await stack.send('DELETE', `/v1/threads/${threadId}`);
  expect((await stack.ended(waiting.id)).output.result).toBe('NOT_FOUND');
  expect((await stack.steps(reader.id))[0]?.calls).toMatchObject([{ name: 'waitForRun', result: null }]);
});

test('a run that has effects to undo is erased only once it has undone them', async () => {
  const { id, threadId } = await run('charges');
  expect((await stack.send('DELETE', `/v1/threads/${threadId}`)).body.detail).toContain('effects to undo');
  expect(kindOf(await stack.read(id))).toBe('input');
  await stack.post(`/v1/runs/${id}/cancel`);
  await stack.ended(id);
  expect((await actionsOf(id)).slice(-5)).toEqual([
    'undo.started',
    'tool.started',
    'tool.succeeded',
    'undo.done',
    'run.cancelled',
  ]);
  const undoStep = (await stack.steps(id)).at(-1);
  expect((await stack.send('POST', `/v1/runs/${id}/fork`, { stepId: undoStep?.id })).status).toBe(404);
  expect((await stack.send('DELETE', `/v1/threads/${threadId}`)).status).toBe(200);
  expect(await stack.list('/v1/ledger?tool=charge')).toEqual([]);
});

test('a fork gets no allowance, and the trail shows what the allowance let through', async () => {
  const { id } = await run('pays', 10, { userId: 'forked' });
  expect(await actionsOf(id)).toContain('allowance.used');
  const fork = await stack.post<RunView>(`/v1/runs/${id}/fork?wait=30`, { stepId: (await stack.steps(id))[0]?.id });
  expect(await stack.pendingApproval(fork.id)).toMatchObject({ money: { amount: 10, currency: 'USD' } });
});

test('erasing a customer forgets their key, and gives them nothing back', async () => {
  await run('pays', 100, { userId: 'grace hopper' });
  expect((await allowance())?.topKeys[0]).toEqual({ key: 'grace hopper', currency: 'USD', used: 100 });
  await stack.send('DELETE', '/v1/users/grace hopper');
  expect(await tablesHolding('grace hopper')).toEqual([]);
  expect(kindOf(await run('pays', 1, { userId: 'grace hopper' }))).toBe('approval');
});

test('each tenant has an allowance of its own to use and to suspend', async () => {
  const other = await personWith(stack, 'admin', 'boss', 'other');
  await run('pays', 100, { userId: 'ada' });
  expect(kindOf(await other.run({ agent: 'pays', input: { given: 100 }, userId: 'ada' }))).toBe('succeeded');
  await other.post('/v1/allowances/pay/suspend');
  expect(kindOf(await run('pays', 1, { userId: 'bob' }))).toBe('succeeded');
  expect(await other.list('/v1/ledger')).toHaveLength(1);
});

test('the export has every line, keeps names as text and sums as numbers, and adds up to the days', async () => {
  await stack.ended((await run('bulk')).id);
  const { id } = await run('pays', -7);
  await (await personWith(stack, 'approver', '=cmd()')).decide((await stack.pendingApproval(id)).id, 'approve');
  await stack.ended(id);
  const payments = await stack.list<Payment>('/v1/ledger');
  const [head, newest, ...rest] = (await stack.send<string>('GET', '/v1/ledger/export.csv')).body.trim().split('\n');
  expect(head).toContain('"amount","currency","status","idempotencyKey","approvedBy"');
  expect(newest).toMatch(/,-7,"USD","paid","[\da-f-]+","'=cmd\(\)"/);
  expect([rest.length + 1, new Set(payments.map(({ idempotencyKey }) => idempotencyKey)).size]).toEqual([
    payments.length,
    payments.length,
  ]);

  await stack.runtime.db.call.updateMany({
    where: { name: 'bulk', amount: { lt: 5 } },
    data: { sentAt: new Date('2026-03-01T18:30:00Z') },
  });
  const days = async (query: string) =>
    (await stack.get<{ data: DayTotal[] }>(`/v1/ledger/days?tool=bulk&${query}`)).data;
  expect(await days('')).toMatchObject([{ count: 200 }, { day: '2026-03-01', count: 5, amount: 10, status: 'paid' }]);
  expect(await days('timeZone=Asia/Calcutta&from=2026-03-02&to=2026-03-03')).toMatchObject([
    { day: '2026-03-02', count: 5 },
  ]);
  expect((await stack.send('GET', '/v1/ledger/days?timeZone=Mars')).status).toBe(400);
});

test('runs are found by thread key, and a misspelt filter is refused', async () => {
  const { id } = await run('waits', 'keyed', { threadKey: 'order 7', metadata: { 'a.b': 'x\\u0000' } });
  expect(await stack.list('/v1/runs?threadKey=order 7&metadata.a.b=x\\u0000')).toMatchObject([{ id }]);
  expect((await stack.send('GET', '/v1/runs?metdata.a=1')).body.detail).toContain('metdata.a');
});

test('verification finds a sum that was changed in the ledger', async () => {
  const { id } = await run('pays', 3, { userId: 'tampered' });
  const change = (amount: number) => stack.runtime.db.call.updateMany({ where: { runId: id }, data: { amount } });
  const faultOf = async () => (await stack.get<Verification>('/v1/audit/verification')).fault;
  await change(2);
  expect(await until(faultOf)).toBeTruthy();
  await change(3);
  expect(await faultOf()).toBeFalsy();
});

test('a restore suspends the allowance until an admin resumes it', async () => {
  await stack.runtime.writer.transaction('upkeep', (write) => markRestored(write, 'system'));
  expect([(await allowance())?.suspendedBy, kindOf(await run('pays', 1))]).toEqual(['restore', 'approval']);
  await stack.post('/v1/allowances/pay/resume');
  expect([(await allowance())?.suspendedBy, kindOf(await run('pays', 1))]).toEqual([null, 'succeeded']);
});
