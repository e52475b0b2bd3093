import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { cardNumbers } from 'holdpoint';
import { Redis } from 'ioredis';
import type { AuditView, RunView, ScheduleView } from '../../api/types.ts';
import { Catalog } from '../../runtime/agents/catalog.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { dueTicks, type Tick } from '../../runtime/schedules/schedule-rows.ts';
import { fire, schedulerChore } from '../../worker/maintenance/fire-schedules.ts';
import { lineAgent, times } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const count = { work: ({ n }: { n: number }) => ({ n: n + 1 }) };
const stack = useStack({
  env: { HOLDPOINT_LEASE_MS: '1200' },
  config: {
    agents: [
      lineAgent('count', count, { guardrails: { input: [cardNumbers()] } }),
      lineAgent('personal', count, { requiresUser: true }),
      lineAgent('ask', { ask: async (_state, ctx) => ({ log: [await ctx.interrupt('?', { to: 'user' })] }) }),
    ],
  },
});

/** So rare that only the test makes it due. */
const LEAP_DAY = '0 9 29 2 *';
const PAST = new Date('2024-02-29T09:00:00Z');

const make = (run: object = {}, more = {}) =>
  stack.post<ScheduleView>('/v1/schedules', { cron: LEAP_DAY, run: { agent: 'count', ...run }, ...more });
const read = (id: string) => stack.get<ScheduleView>(`/v1/schedules/${id}`);
const change = (id: string, data: object) => stack.runtime.db.schedule.update({ where: { id }, data });
const runsOf = async (id: string) =>
  (await stack.runtime.db.run.findMany()).filter(({ metadata }) => JSON.stringify(metadata).includes(id));

async function tick(id: string, dueAt = PAST) {
  await change(id, { dueAt });
  return until(() => read(id).then((schedule) => schedule.lastTickAt === dueAt.toISOString() && schedule));
}

/** A due tick that the stack's own worker passes over, since it has tried it and does not have its agent. */
async function reservedTick(run = {}): Promise<Tick> {
  const { id } = await make(run);
  await change(id, { agent: id, dueAt: PAST, lastTickAt: PAST });
  const ticks = await dueTicks(stack.runtime.db, [id], 1200, 100);
  return ticks.find(({ scheduleId }) => scheduleId === id)!;
}

test('the next tick is by the clocks of its time zone', async () => {
  const { nextTickAt, status } = await make({}, { cron: ` ${LEAP_DAY}\r\n`, timeZone: 'Asia/Kolkata' });
  expect([status, nextTickAt]).toEqual(['active', expect.stringMatching(/-02-29T03:30:00.000Z$/)]);
});

test("years of missed ticks give one run, in the author's name, and nothing of it was kept in Redis", async () => {
  const run = { agent: 'count', input: { n: 4, key: 'a\0\ud800' }, metadata: { team: 'sales' } };
  const made = await make(run);
  expect(made.run).toEqual(run);
  const { REDIS_URL } = stack.storage.env;
  if (REDIS_URL) {
    const redis = new Redis(REDIS_URL);
    await redis.flushdb().finally(() => redis.disconnect());
  }
  const scheduledFor = '2012-02-29T09:00:00.000Z';
  const { lastRunId, lastError, nextTickAt } = await tick(made.id, new Date(scheduledFor));
  expect([lastError, nextTickAt]).toEqual([null, made.nextTickAt]);
  expect(await stack.ended(lastRunId!)).toMatchObject({
    output: { n: 5, key: run.input.key },
    metadata: { team: 'sales', scheduleId: made.id, scheduledFor },
  });
  expect(await runsOf(made.id)).toMatchObject([{ requestedBy: made.createdBy }]);
});

test('ten workers that find one tick make one run', async () => {
  const due = await reservedTick();
  await times(10, () => fire(stack.runtime, due));
  expect(await runsOf(due.scheduleId)).toMatchObject([{ id: (await read(due.scheduleId)).lastRunId }]);
});

test.each([
  ['before its run is stored', 0, 0],
  ['between storing its run and saying so', 1, 1],
])('a tick has one run if its worker loses the database %s', async (_when, transactionsLeft, stored) => {
  const due = await reservedTick();
  const { writer } = stack.runtime;
  const lost = () => Promise.reject(new Error('lost'));
  const transaction = transactionsLeft > 0 ? writer.transaction.bind(writer) : lost;
  const dying = { ...stack.runtime, writer: { transaction, statement: lost } } as unknown as Runtime;
  await expect(fire(dying, due)).rejects.toThrow('lost');
  expect(await runsOf(due.scheduleId)).toHaveLength(stored);

  await change(due.scheduleId, { agent: 'count' });
  const id = await until(async () => (await read(due.scheduleId)).lastRunId);
  expect(await runsOf(due.scheduleId)).toMatchObject([{ id }]);
});

test('a tick that a worker has already read makes no run after a pause or a deletion', async () => {
  const [paused, deleted] = [await reservedTick(), await reservedTick()];
  await stack.post(`/v1/schedules/${paused.scheduleId}/pause`);
  await stack.send('DELETE', `/v1/schedules/${deleted.scheduleId}`);
  for (const due of [paused, deleted]) {
    await fire(stack.runtime, due);
    expect(await runsOf(due.scheduleId)).toEqual([]);
  }
  expect(await read(paused.scheduleId)).toMatchObject({ status: 'paused', nextTickAt: null, lastError: null });
});

test('each change is audited once with its author, and resuming goes on from the next tick', async () => {
  const { id, nextTickAt, createdBy } = await make();
  for (const verb of ['pause', 'pause', 'resume', 'resume']) await stack.post(`/v1/schedules/${id}/${verb}`);
  expect(await read(id)).toMatchObject({ status: 'active', nextTickAt });
  await stack.send('DELETE', `/v1/schedules/${id}`);
  const records = (await stack.list<AuditView>('/v1/audit')).filter((record) => JSON.stringify(record).includes(id));
  expect(records.map(({ action, actor }) => [action, actor]).toSorted((a, b) => a[0]!.localeCompare(b[0]!))).toEqual(
    ['created', 'deleted', 'paused', 'resumed'].map((what) => [`schedule.${what}`, createdBy]),
  );
});

test('a busy thread skips the tick and says so, and the message does not answer its question', async () => {
  const { id, nextTickAt } = await make({ agent: 'ask', message: 'Yes', threadKey: 'round', onBusy: 'reject' });
  const first = await stack.rest((await tick(id, new Date('2016-02-29T09:00:00Z'))).lastRunId!);
  expect(await tick(id, new Date('2020-02-29T09:00:00Z'))).toMatchObject({
    lastError: { code: 'THREAD_BUSY' },
    lastRunId: null,
    nextTickAt,
  });
  expect((await stack.read(first.id)).status).toBe('waiting');
  await stack.post<RunView>(`/v1/runs/${first.id}/cancel?wait=30`);
  expect(await tick(id)).toMatchObject({ lastError: null, lastRunId: expect.any(String) });
});

test('ticks are dropped for as long as the run of an earlier one has yet to begin', async () => {
  const { id, nextTickAt } = await make({ agent: 'ask', threadKey: 'pile' });
  const first = await stack.rest((await tick(id, new Date('2008-02-29T09:00:00Z'))).lastRunId!);
  const { lastRunId: queued } = await tick(id, new Date('2012-02-29T09:00:00Z'));
  const lastError = { code: 'RUN_QUEUED', message: expect.stringContaining(queued!) };
  for (const year of [2016, 2020])
    expect(await tick(id, new Date(`${year}-02-29T09:00:00Z`))).toMatchObject({
      lastError,
      lastRunId: null,
      nextTickAt,
    });
  expect(await runsOf(id)).toHaveLength(2);

  await stack.post(`/v1/runs/${first.id}/cancel?wait=30`);
  await until(async () => (await stack.read(queued!)).status === 'waiting');
  expect(await tick(id)).toMatchObject({ lastError: null, lastRunId: expect.any(String) });
});

test('tenants take turns at due ticks, and workers get different ones', async () => {
  const { db } = stack.runtime;
  const agent = 'reserved';
  const row = (tenant: string, dueAt: Date) => {
    const timing = { cron: LEAP_DAY, timeZone: 'UTC', dueAt, lastTickAt: dueAt };
    return { id: randomUUID(), tenant, agent, submission: { agent }, createdBy: 'person:admin', ...timing };
  };
  const crowd = Array.from({ length: 200 }, () => row('large', new Date('2020-02-29T09:00:00Z')));
  await db.schedule.createMany({ data: [...crowd, row('small', PAST)] });
  const [one, other] = await times(2, () => dueTicks(db, [agent], 1200, 10));
  await db.schedule.deleteMany({ where: { agent } });
  expect(
    one!
      .slice(0, 2)
      .map(({ tenant }) => tenant)
      .toSorted(),
  ).toEqual(['large', 'small']);
  expect(new Set([...one!, ...other!].map(({ scheduleId }) => scheduleId)).size).toBeGreaterThan(10);
});

test('a tick whose agent no worker has says so, and waits for one that has it', async () => {
  const { id } = await make();
  await change(id, { agent: 'later', submission: { agent: 'later' } });
  expect(await tick(id)).toMatchObject({
    lastError: { code: 'NOT_FOUND', message: expect.stringContaining('"later"') },
    nextTickAt: PAST.toISOString(),
  });
  await schedulerChore({ ...stack.runtime, agents: new Catalog([lineAgent('later', count)]) }).run();
  expect(await read(id)).toMatchObject({ lastError: null, lastRunId: (await runsOf(id))[0]!.id });
});

test('a tick that meets an unexpected error stays due', async () => {
  const due = await reservedTick();
  const broken = { ...stack.runtime, agents: { latest: () => JSON.parse('') } } as unknown as Runtime;
  await fire(broken, due);
  expect(await read(due.scheduleId)).toMatchObject({ lastError: { code: 'INTERNAL' }, nextTickAt: PAST.toISOString() });
});

test('erasing a user erases their schedules, even if they have had no run', async () => {
  const [, other] = [await make({ userId: 'gone', message: 'private words' }), await make({ userId: 'kept' })];
  expect((await stack.send('DELETE', '/v1/users/gone')).status).toBe(200);
  expect(await stack.list('/v1/schedules?userId=gone')).toEqual([]);
  expect(await stack.list('/v1/schedules?userId=kept')).toEqual([other]);
  expect(JSON.stringify(await stack.list('/v1/audit'))).not.toMatch(/gone|private words/);
});

test.each([
  [{ cron: '61 * * * *' }, {}, 'minute: 61'],
  [{ cron: '* * * * * *' }, {}, 'five fields'],
  [{ cron: '2099-01-01T00:00:00' }, {}, 'five fields'],
  [{ cron: '' }, {}, 'five fields'],
  [{ cron: '0 0 30 2 *' }, {}, 'never comes'],
  [{ cron: '0 9 * * 1\0' }, {}, 'ASCII'],
  [{ timeZone: 'Berlin' }, {}, 'IANA'],
  [{ timeZone: '+02:00' }, {}, 'IANA'],
  [{ timeZone: 'BST' }, {}, 'abbreviation'],
  [{ timeZone: 'est' }, {}, 'abbreviation'],
  [{}, { agent: 'cuont' }, 'Did you mean "count"'],
  [{}, { input: { n: 'one' } }, 'expected number'],
  [{}, { agent: 'personal' }, 'needs a "userId"'],
  [{}, { threadId: 'any' }, 'threadKey'],
  [{}, { message: 'Charge 4242 4242 4242 4242' }, 'Guardrail'],
  [{}, { message: 'x'.repeat(70_000) }, 'at most 65536'],
])('refuses a schedule that could never run, case %#', async (timing, run, cause) => {
  const { body } = await stack.send('POST', '/v1/schedules', {
    cron: LEAP_DAY,
    ...timing,
    run: { agent: 'count', ...run },
  });
  expect(body.detail).toContain(cause);
});
