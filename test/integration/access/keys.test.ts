import { expect, test } from '@jest/globals';
import type { AuditView, KeyView } from '../../../api/types.ts';
import { followRun } from '../../support/events.ts';
import { personWith } from '../../support/people.ts';
import { lineAgent } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';

const stack = useStack({
  env: { HOLDPOINT_METRICS_TOKEN: 'for-prometheus' },
  config: {
    agents: [
      lineAgent('asks', {
        ask: async (_state, ctx) => {
          await ctx.interrupt('?');
        },
      }),
    ],
  },
});

const browse = (path: string, headers: Record<string, string>, init: RequestInit = {}) =>
  fetch(stack.url + path, { redirect: 'manual', headers, ...init });
const cookieOf = (response: Response) => ({ cookie: response.headers.get('set-cookie')?.split(';')[0] ?? '' });
const signIn = async (key: string) =>
  cookieOf(await browse('/sign-in', { origin: stack.url }, { method: 'POST', body: JSON.stringify({ key }) }));

test('stores only the hash of a key, and records who made it', async () => {
  const admin = await personWith(stack, 'admin', 'first admin');
  const made = await personWith(admin, 'approver', ' ａｐｐｒｏｖｅｒ one ');
  expect((await stack.list<KeyView>('/v1/keys')).find(({ id }) => id === made.keyId)).toMatchObject({
    name: 'approver one',
    createdBy: 'person:first admin',
  });
  const stored = [
    await stack.runtime.db.apiKey.findMany(),
    await stack.list('/v1/keys'),
    await stack.list('/v1/audit'),
    stack.logs,
  ];
  expect(JSON.stringify(stored)).not.toContain(made.key);
});

test('a revoked key loses its requests, its session and its open stream', async () => {
  const viewer = await personWith(stack, 'viewer');
  const session = await signIn(viewer.key);
  const stream = await followRun(viewer, (await stack.run({ agent: 'asks' })).id);
  expect((await browse('/v1/runs', session)).status).toBe(200);

  await stack.send('DELETE', `/v1/keys/${viewer.keyId}`);
  expect([(await viewer.send('GET', '/v1/runs')).status, (await browse('/v1/runs', session)).status]).toEqual([
    401, 401,
  ]);
  expect(await stream.over).toBe(false);
  expect((await stack.list<AuditView>('/v1/audit')).findLast(({ action }) => action === 'key.revoked')).toMatchObject({
    actor: 'person:admin',
  });
});

test('a key that has expired loses its requests and its session', async () => {
  const ask = (expiresAt: string) => stack.send('POST', '/v1/keys', { name: 'temp', role: 'viewer', expiresAt });
  expect((await ask('2020-01-01T00:00:00Z')).body.detail).toContain('must be in the future');
  const temp = await personWith(stack, 'viewer', 'temp', undefined, { expiresAt: '2999-01-01T08:00:00+08:00' });
  const session = await signIn(temp.key);
  expect((await browse('/v1/runs', session)).status).toBe(200);
  await stack.runtime.db.apiKey.update({ where: { id: temp.keyId }, data: { expiresAt: new Date(Date.now() - 1000) } });
  expect([(await temp.send('GET', '/v1/runs')).status, (await browse('/v1/runs', session)).status]).toEqual([401, 401]);
});

test("an admin of another tenant manages only that tenant's keys", async () => {
  const other = await personWith(stack, 'admin', 'admin', 'other');
  expect((await other.send('POST', '/v1/keys', { name: 'x', role: 'admin', tenant: 'default' })).status).toBe(403);
  await personWith(other, 'client');
  expect((await other.list<KeyView>('/v1/keys')).map(({ createdBy }) => createdBy)).toEqual([
    'person:admin',
    'person:admin@default',
  ]);
});

test('the sign-in link holds no key, works once, and gives a cookie that scripts cannot read', async () => {
  const link = /\/sign-in\S+/.exec(stack.greeting)![0];
  expect(stack.greeting).not.toContain(stack.key);
  await browse(link, {}, { method: 'HEAD' });
  const first = await browse(link, {});
  expect(first.headers.get('set-cookie')).toMatch(/HttpOnly; SameSite=Lax/);
  expect((await browse('/v1/me', cookieOf(first))).status).toBe(200);
  expect((await browse(link, {})).headers.get('set-cookie')).toBeNull();
  expect((await browse('/v1/me', { authorization: `Bearer ${link.split('=')[1]}` })).status).toBe(401);
  expect(first.headers.get('content-security-policy')).toContain("script-src 'self'");
});

test('a session changes things only from our own pages, and ends at sign-out', async () => {
  const session = await signIn(stack.key);
  const submit = async (headers: object) =>
    (await browse('/v1/runs', { ...session, ...headers }, { method: 'POST', body: '{"agent":"asks"}' })).status;
  const foreign = [
    {},
    { origin: 'http://elsewhere.example' },
    { origin: 'null' },
    { origin: stack.url, 'sec-fetch-site': 'same-site' },
  ];
  expect(await Promise.all(foreign.map(submit))).toEqual([403, 403, 403, 403]);
  expect(await Promise.all([{ origin: stack.url }, { 'sec-fetch-site': 'same-origin' }].map(submit))).toEqual([
    202, 202,
  ]);

  await browse('/sign-out', { ...session, origin: stack.url }, { method: 'POST' });
  expect(await submit({ origin: stack.url })).toBe(401);
});

test('the metrics token opens the metrics, and nothing else', async () => {
  const statuses = ['/metrics', '/v1/me', '/v1/runs', '/queues'].map(
    async (path) => (await browse(path, { authorization: 'Bearer for-prometheus' })).status,
  );
  expect(await Promise.all(statuses)).toEqual([200, 403, 403, 403]);
});

test("removing a leaver ends the keys and sessions of every spelling of their name, and nobody else's", async () => {
  const boss = await personWith(stack, 'admin', 'boss', 'leavers');
  const keys = [await personWith(boss, 'approver', 'Zoë Li/HR'), await personWith(boss, 'client', 'zoe.li.hr')];
  const namesake = await personWith(stack, 'viewer', 'Zoë Li/HR');
  await personWith(boss, 'client', 'a program');
  const session = await signIn(keys[0]!.key);
  expect(await boss.list('/v1/people')).toMatchObject([
    { name: 'boss' },
    { name: 'Zoë Li/HR', role: 'approver', keys: [{}, {}], sessions: [{ keyId: keys[0]!.keyId }] },
  ]);
  const remove = async () => (await boss.send('DELETE', `/v1/people/${encodeURIComponent('ZOE LI/HR')}`)).body;
  expect([await remove(), await remove()]).toMatchObject([{ revokedKeys: 2, endedSessions: 1 }, { revokedKeys: 0 }]);
  const answers = await Promise.all([
    ...[...keys, namesake].map((each) => each.send('GET', '/v1/me')),
    browse('/v1/me', session),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 200, 401]);
});

test("a tenant's admins cannot lock it out, alone or together, though the operator can close it", async () => {
  const one = await personWith(stack, 'admin', 'one', 'locked');
  await personWith(one, 'admin', 'temp', undefined, { expiresAt: '2999-01-01T00:00:00Z' });
  for (const path of [`/v1/keys/${one.keyId}`, '/v1/people/one'])
    expect((await one.send('DELETE', path)).body.code).toBe('LAST_ADMIN');

  const two = await personWith(one, 'admin', 'two');
  const answers = await Promise.all([one.send('DELETE', '/v1/people/two'), two.send('DELETE', '/v1/people/one')]);
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(1);
  for (const name of ['one', 'two', 'temp']) await stack.send('DELETE', `/v1/people/${name}?tenant=locked`);
  expect(await stack.list('/v1/people?tenant=locked')).toEqual([]);
});
