import { expect, test } from '@jest/globals';
import { SignJWT } from 'jose';
import { v7 as uuid } from 'uuid';
import type { AuditView, Erasure, PlacedCall, RunView } from '../../api/types.ts';
import { insertRun } from '../../runtime/runs/insert-run.ts';
import { sealed } from '../support/audit.ts';
import { clientOf } from '../support/client.ts';
import { useStack } from '../support/stack.ts';
import { isOnServers } from '../support/storage.ts';
import { tablesHolding } from '../support/tables-holding.ts';
import { teller, tellerConfig } from '../support/teller.ts';
import { until } from '../support/until.ts';

const JWT_SECRET = 'a secret that is long enough for HS256';
const slow = { hasBegun: false, hasGoneOn: false, isLetGo: false };
const stack = useStack({
  env: { HOLDPOINT_LEASE_MS: '3000', HOLDPOINT_JWT_SECRET: JWT_SECRET, HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS: 'true' },
  config: tellerConfig({
    start: (ctx, note) => ctx.startRun({ agent: 'teller', input: { task: 'pay', note } }),
    post: (ctx, threadId) => ctx.postMessage({ threadId, content: 'Your case is closed.' }),
    async slow(ctx, note) {
      slow.hasBegun = true;
      await until(() => slow.isLetGo);
      slow.hasGoneOn = true;
      await ctx.startRun({ agent: 'teller', input: { note } });
    },
  }),
});

const erase = (path: string) => stack.send<Erasure & { code: string }>('DELETE', `/v1/${path}`);

test('erases a thread with its forks and the threads that it opened, and the chain still verifies', async () => {
  const note = 'my-private-words';
  const bystander = await stack.run(teller('look', 'other-words'));
  const first = await stack.run(teller('start', note, { threadKey: note, metadata: { note } }));
  const [child] = await stack.list<RunView>(`/v1/runs?parentRunId=${first.id}`);
  await stack.decide((await stack.pendingApproval(child!.id)).id, 'approve', { comment: note });
  await stack.ended(child!.id);
  const stepId = (await stack.steps(child!.id))[0]?.id;
  const fork = await stack.post<RunView>(`/v1/runs/${child!.id}/fork`, { stepId, update: { note } });
  await stack.pendingApproval(fork.id);
  await stack.run(teller('handOff', note, { threadId: first.threadId }));
  const { head } = await sealed(stack);
  expect(await tablesHolding(stack, note)).toEqual(
    expect.arrayContaining(['public.audit_records', 'public.checkpoints']),
  );

  const preview = await stack.get(`/v1/threads/${first.threadId}/erasure`);
  expect(preview).toMatchObject({ threads: 3, runs: 4, liveRuns: 1, approvals: 2, blockingRunIds: [] });
  const { body } = await erase(`threads/${first.threadId}`);
  expect(body.threadIds.toSorted()).toEqual([first.threadId, child!.threadId, fork.threadId].toSorted());
  expect(await tablesHolding(stack, note)).toEqual([]);
  for (const path of [`threads/${first.threadId}`, `runs/${child!.id}`, `runs/${fork.id}/steps`])
    expect((await stack.send('GET', `/v1/${path}`)).status).toBe(404);
  expect(await stack.runtime.states.at(first.threadId, 2)).toHaveProperty('state', {});
  expect((await stack.read(bystander.id)).output.note).toBe('other-words');

  const trail = await stack.audit(child!.id);
  expect(trail).toContainEqual(
    expect.objectContaining({ action: 'approval.approved', actor: 'person:admin', detail: {}, isErased: true }),
  );
  expect(trail.at(-1)).toMatchObject({ action: 'run.erased', actor: 'person:admin', isErased: false });
  await sealed(stack);
  const verification = await stack.get<{ ok: boolean; erased: number }>(`/v1/audit/verification?head=${head}`);
  expect(verification.ok).toBe(true);
  expect(verification.erased).toBeGreaterThan(trail.length);
});

test('erases a user in one tenant, name and all', async () => {
  const userId = 'jo/ann@example.com';
  const token = await new SignJWT({})
    .setProtectedHeader({ alg: 'HS256' })
    .setSubject(userId)
    .setExpirationTime('1h')
    .sign(Buffer.from(JWT_SECRET));
  const own = await clientOf(stack.url, token).run({ agent: 'teller', message: 'hello' });
  await stack.run(teller('pay', '', { userId }));
  const { key } = await stack.post<{ key: string }>('/v1/keys', { name: 'eve', role: 'admin', tenant: 'other' });
  const other = clientOf(stack.url, key);
  const namesake = await other.run(teller('look', '', { userId }));
  expect((await other.send('DELETE', `/v1/threads/${own.threadId}`)).status).toBe(404);
  expect((await stack.audit(own.id))[0]?.actor).toBe(`user:${userId}`);

  const path = `users/${encodeURIComponent(userId)}`;
  expect((await erase(path)).body.threadIds).toHaveLength(2);
  expect((await erase(path)).status).toBe(404);
  expect((await erase('users/%00')).status).toBe(404);
  expect((await other.read(namesake.id)).userId).toBe(userId);
  await other.send('DELETE', `/v1/${path}`);
  expect(await tablesHolding(stack, userId)).toEqual([]);
  expect(await stack.list<AuditView>('/v1/audit?action=user.erased')).toMatchObject([{ actor: 'person:admin' }]);
  expect((await sealed(stack)).ok).toBe(true);
});

test('leaves a thread that it only wrote to, and names it', async () => {
  const conversation = await stack.run(teller('look'));
  const poster = await stack.run(teller('post', conversation.threadId));
  expect((await erase(`threads/${poster.threadId}`)).body).toMatchObject({
    threadIds: [poster.threadId],
    keptThreadIds: [conversation.threadId],
  });
  expect((await stack.read(conversation.id)).status).toBe('succeeded');
});

test('changes nothing while an effect is unsettled', async () => {
  const run = await stack.run(teller('wire'));
  const queued = await stack.submit(teller('pay', '', { threadId: run.threadId }));
  expect(await erase(`threads/${run.threadId}`)).toMatchObject({ status: 409, body: { code: 'EFFECT_UNSETTLED' } });
  expect((await stack.read(queued.id)).status).toBe('queued');

  const [effect] = await stack.list<PlacedCall>('/v1/effects?status=unknown');
  await stack.post(`/v1/effects/${effect?.id}/resolution`, { happened: true });
  expect((await stack.ended(run.id)).status).toBe('succeeded');
  expect((await erase(`threads/${run.threadId}`)).body.runIds).toEqual([run.id, queued.id]);
});

test('lets a step that was in flight store nothing afterwards', async () => {
  const run = await stack.submit(teller('slow', 'late-words'));
  await until(() => slow.hasBegun);
  expect((await erase(`threads/${run.threadId}`)).status).toBe(200);
  slow.isLetGo = true;
  await until(
    async () => slow.hasGoneOn && (await stack.runtime.queues.depth({ agent: 'teller', version: 1 })).active === 0,
  );
  expect(await tablesHolding(stack, 'late-words')).toEqual([]);
  expect(stack.logs.filter(({ level }) => Number(level) >= 40)).toEqual([]);
});

test('lets no write that was already checked bring a thread back, or start a run from it', async () => {
  const { id: runId, threadId } = await stack.run(teller('look'));
  await erase(`threads/${threadId}`);
  const late = {
    tenant: 'default',
    agent: 'teller',
    version: 1,
    userId: null,
    requestedBy: 'system' as const,
    input: {},
    metadata: {},
    hits: [],
    traceparent: '',
  };
  for (const more of [{ threadId }, { parent: { runId, threadId } }]) {
    const write = stack.runtime.writer.transaction('run.submit', (each) =>
      insertRun(each, { ...late, id: uuid(), ...more }),
    );
    await expect(write).rejects.toMatchObject({ code: 'NOT_FOUND' });
  }
});

test('either erases or refuses each run that races the erasure', async () => {
  for (let round = 0; round < 5; round++) {
    const { threadId } = await stack.run(teller('look', 'racing-words'));
    const submit = () => stack.send('POST', '/v1/runs', teller('start', 'racing-words', { threadId }));
    await submit();
    const answers = await Promise.all([submit(), submit(), erase(`threads/${threadId}`), submit(), submit()]);
    expect(answers.filter(({ status }) => ![200, 202, 404].includes(status))).toEqual([]);
    expect(await tablesHolding(stack, 'racing-words')).toEqual([]);
  }
});

(isOnServers ? test : test.skip)('tries again when it loses a deadlock', async () => {
  const { id, threadId } = await stack.run(teller('look'));
  const { db } = stack.runtime;
  const isBlocked = async () =>
    (
      await db.$queryRaw<
        unknown[]
      >`SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`
    ).length > 0;
  const { erasing } = await db.$transaction(
    async (sql) => {
      // With the longer patience, this side is not the one that is broken off.
      await sql.$executeRaw`SET LOCAL deadlock_timeout = '1min'`;
      await sql.$executeRaw`SELECT FROM threads WHERE id = ${threadId}::uuid FOR UPDATE`;
      const answer = erase(`threads/${threadId}`);
      await until(isBlocked);
      await sql.$executeRaw`SELECT FROM runs WHERE id = ${id}::uuid FOR UPDATE`;
      return { erasing: answer };
    },
    { timeout: 50_000 },
  );
  expect((await erasing).status).toBe(200);
});

test('keeps an idempotency key used, so that a late repeat does not run again', async () => {
  const headers = { 'idempotency-key': 'order-7' };
  const run = await stack.run(teller('look'), headers);
  await erase(`threads/${run.threadId}`);
  expect(await stack.send('POST', '/v1/runs', teller('look'), headers)).toMatchObject({
    status: 409,
    body: { code: 'RUN_ERASED' },
  });
});

test('deletes the deliveries of an erased run', async () => {
  const { id } = await stack.post('/v1/webhooks', { url: `${stack.url}/healthz` });
  const run = await stack.run(teller('look'));
  await until(async () => (await stack.list(`/v1/webhooks/${id}/deliveries`)).length === 1);
  await erase(`threads/${run.threadId}`);
  expect(await stack.list(`/v1/webhooks/${id}/deliveries`)).toEqual([]);
});

test('does not hide an edit that was made before it', async () => {
  const run = await stack.run(teller('pay'));
  await sealed(stack);
  const [record] = await stack.list<AuditView>(`/v1/audit?runId=${run.id}&action=approval.requested`);
  await stack.runtime.db.auditRecord.update({ where: { id: Number(record?.id) }, data: { detail: { args: 'other' } } });
  await erase(`threads/${run.threadId}`);
  expect((await sealed(stack)).fault).toMatchObject({ kind: 'edited', recordId: record?.id });
});
