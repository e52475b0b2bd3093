import { afterAll, afterEach, expect, test } from '@jest/globals';
import { defineTool, z, type ApprovalPolicy } from 'holdpoint';
import type { ApprovalView, AuditView, Me, PersonView } from '../../../api/types.ts';
import type { Client } from '../../support/client.ts';
import { signInAs, startIdentityProvider } from '../../support/identity-provider.ts';
import { personWith } from '../../support/people.ts';
import { lineAgent } from '../../support/small-agents.ts';
import { startStack, useStack, type Stack } from '../../support/stack.ts';

const POLICIES: Record<string, ApprovalPolicy<unknown>> = {
  one: { editable: true },
  two: { approvers: 2 },
  finance: { groups: ['finance'] },
  others: { requesterMayApprove: false },
};
const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({ policy: z.string() }),
  approval: ({ policy }) => POLICIES[policy] ?? true,
  run: () => 'paid',
});
const config = {
  agents: [
    lineAgent('pays', { pay: ({ key }, ctx) => ctx.call(pay, { policy: key }).then(() => {}) }, { tools: [pay] }),
  ],
};

const provider = await startIdentityProvider();
const stack = useStack({ config, env: provider.env });
afterAll(() => provider.close());
afterEach(() => void Object.assign(provider, { isDown: false, givesRefreshTokens: true }));

function hired(login: string, ...groups: string[]) {
  provider.hire(login, ...groups);
  return signInAs(stack.url, login);
}
/** Their role, or the status with which they are turned away. */
async function standing(person: Client) {
  const { status, body } = await person.send<Me>('GET', '/v1/me');
  return status === 200 ? body.role : status;
}
const letPass = (minutes: number, { runtime }: Stack = stack) => runtime.db.$executeRaw`
  UPDATE accounts SET checked_at = checked_at - ${minutes}::int * interval '61 s', confirmed_at = confirmed_at - ${minutes}::int * interval '61 s'`;
const ask = async (key: string, by: Client = stack) =>
  stack.pendingApproval((await by.submit({ agent: 'pays', input: { key } })).id);
async function approve(person: Client, { id }: ApprovalView, more = {}) {
  const { body } = await person.send('POST', `/v1/approvals/${id}/decisions`, { decision: 'approve', ...more });
  return body.code ?? body.status;
}

test('groups give the highest of their roles, and someone in none is refused', async () => {
  const ann = await hired('ann', 'auditors', 'support', 'finance');
  expect(await ann.get('/v1/me')).toMatchObject({
    name: 'ann@example.com',
    role: 'approver',
    groups: ['auditors', 'support', 'finance'],
  });
  const outsider = await hired('out', 'sales');
  expect([outsider.landedAt, await standing(outsider)]).toEqual(['/?signIn=refused', 401]);
  expect(await stack.runtime.db.account.count({ where: { subject: 'out' } })).toBe(0);
});

test('leads back to the page that was asked for, and never to another site', async () => {
  provider.hire('ann', 'support');
  const pages = [
    '/approvals/pending?id=1&q=a%20b',
    '//127.0.0.1:1/',
    '/\\127.0.0.1:1',
    '/\t/127.0.0.1:1',
    'http://127.0.0.1:1/',
  ];
  const landings: string[] = [];
  for (const page of pages) landings.push((await signInAs(stack.url, 'ann', page)).landedAt);
  expect(landings).toEqual([pages[0], '/', '/', '/', '/']);
});

test("the provider's answer is no use to a browser that did not begin the sign-in", async () => {
  const { visited } = await hired('ann', 'support');
  const { headers } = await fetch(visited.at(-1)!, { redirect: 'manual' });
  expect([headers.get('location'), headers.get('set-cookie')]).toEqual([`${stack.url}/?signIn=failed`, null]);
});

test.each([true, false])('a change at the provider holds after a minute (refresh tokens: %p)', async (gives) => {
  provider.givesRefreshTokens = gives;
  const login = `bo-${gives}`;
  const bo = await hired(login, 'platform');
  const key = await personWith(bo, 'admin', `${login}@example.com`);
  provider.hire(login, 'auditors');
  await letPass(1);
  // A refresh token that was used twice would be revoked.
  expect(await Promise.all([bo, key, bo, key, bo].map(standing))).toEqual(Array(5).fill('viewer'));
  await letPass(1);
  expect(await standing(bo)).toBe('viewer');
  provider.people.set(login, {});
  await letPass(1);
  expect([await standing(key), await standing(bo)]).toEqual([401, 401]);
  const changes = (await stack.list<AuditView>('/v1/audit?action=person.changed')).map(({ detail }) => detail);
  expect(changes).toContainEqual({ name: `${login}@example.com`, role: null, groups: [] });
});

test.each([true, false])('someone whom the provider has deleted is signed out (refresh tokens: %p)', async (gives) => {
  provider.givesRefreshTokens = gives;
  const cy = await hired('cy', 'support');
  provider.people.delete('cy');
  await letPass(1);
  expect(await standing(cy)).toBe(401);
});

test('while the provider is down its last answer stands for fifteen minutes, and no longer', async () => {
  const di = await hired('di', 'support');
  provider.isDown = true;
  await letPass(13);
  expect(await standing(di)).toBe('approver');
  await letPass(2);
  expect(await standing(di)).toBe(401);
  provider.isDown = false;
  await letPass(1);
  expect(await standing(di)).toBe('approver');
});

test('a person is a subject: a new address is the same person, and a borrowed one is not', async () => {
  const approval = await ask('two');
  expect(await approve(await hired('eve', 'support'), approval)).toBe('pending');
  provider.people.set('eve', { email: 'eve.new@example.com', email_verified: true, groups: ['support'] });
  expect(await approve(await signInAs(stack.url, 'eve'), approval)).toBe('ALREADY_DECIDED');

  provider.people.set('mal', { email: 'eve@example.com', email_verified: false, name: 'Eve', groups: ['support'] });
  expect((await (await signInAs(stack.url, 'mal')).get<Me>('/v1/me')).name).toMatch(/^Eve \([\da-f]{8}\)$/);
  expect(await approve(await hired('e.ve', 'support'), approval)).toBe('approved');
});

test('an admin gets no second signature, group or disguise from a key', async () => {
  const [root, fay] = [await hired('root', 'platform'), await hired('fay', 'support', 'finance')];
  const mint = (name: string) => personWith(root, 'admin', name, undefined, { groups: ['finance'] });
  const [own, ghost, forged] = [await mint('Root@example.com'), await mint('ghost'), await mint('fay@example.com')];
  const [two, finance, others] = [await ask('two'), await ask('finance'), await ask('others', root)];

  for (const key of [ghost, forged, stack, await personWith(ghost, 'admin', 'root@example.com')]) {
    for (const approval of [two, finance, others]) expect(await approve(key, approval)).toBe('SIGN_IN_REQUIRED');
    expect(await key.list('/v1/approvals?mine=true')).toEqual([]);
  }
  expect([await approve(own, finance), await approve(own, others)]).toEqual(['GROUP_NOT_ALLOWED', 'OWN_REQUEST']);
  expect([await approve(own, two), await approve(root, two)]).toEqual(['pending', 'ALREADY_DECIDED']);
  expect([await approve(fay, two), await approve(fay, finance)]).toEqual(['approved', 'approved']);

  const one = await ask('one');
  expect(await approve(ghost, one, { args: { policy: 'two' } })).toBe('SIGN_IN_REQUIRED');
  expect(await approve(ghost, one)).toBe('approved');
});

test("a key cannot take back someone else's signature by bearing their name", async () => {
  const [gil, approval] = [await hired('gil', 'support'), await ask('two')];
  await approve(gil, approval);
  const forged = await personWith(stack, 'approver', 'gil@example.com');
  expect((await forged.send('DELETE', `/v1/approvals/${approval.id}/decisions`)).body.code).toBe('SIGN_IN_REQUIRED');
});

test('lists a person once with their keys and sessions, and removes them whole', async () => {
  const hal = await hired('hal', 'support');
  const key = await personWith(stack, 'approver', 'HAL@example.com');
  const listed = async () => (await stack.list<PersonView>('/v1/people')).filter(({ name }) => /^hal/i.test(name));
  expect(await listed()).toMatchObject([
    { email: 'hal@example.com', keys: [{ id: key.keyId }], sessions: [{ keyId: null }] },
  ]);
  expect((await stack.send('DELETE', '/v1/people/hal@example.com')).body).toMatchObject({
    revokedKeys: 1,
    endedSessions: 1,
  });
  expect([await standing(hal), await standing(key), await listed()]).toEqual([401, 401, []]);

  provider.people.set('hal-2', provider.people.get('hal')!);
  for (const login of ['hal', 'hal-2']) {
    const again = await signInAs(stack.url, login);
    expect([again.landedAt, await standing(again)]).toEqual(['/?signIn=removed', 401]);
  }
  expect(await stack.list('/v1/removed-people')).toEqual([{ name: 'hal@example.com', removedAt: expect.any(String) }]);
  const readmit = async () => (await stack.send('DELETE', '/v1/removed-people/Hal@example.com')).status;
  expect([await readmit(), await readmit()]).toEqual([200, 409]);
  expect(await standing(await signInAs(stack.url, 'hal'))).toBe('approver');
  expect([await standing(hal), await standing(key)]).toEqual([401, 401]);
});

test('a key that is older than its holder’s first sign-in follows their account from then on', async () => {
  const key = await personWith(stack, 'admin', 'Jo@example.com');
  const program = await personWith(stack, 'client', 'jo@example.com');
  await hired('jo', 'auditors');
  expect(await standing(key)).toBe('viewer');
  provider.people.delete('jo');
  await letPass(1);
  expect([await standing(key), await standing(program)]).toEqual([401, 'client']);
});

test('whoever could hold the key that submitted a run counts as its requester', async () => {
  const [kit, lou] = [await hired('kit', 'platform'), await hired('lou', 'platform')];
  const ghost = await personWith(kit, 'admin', 'night shift');
  await hired('max', 'platform');
  const keys = [ghost, await personWith(ghost, 'client', 'till'), await personWith(kit, 'admin', 'MAX@example.com')];
  for (const key of keys) {
    const approval = await ask('others', key);
    expect(await approve(kit, approval)).toBe('OWN_REQUEST');
    expect(await kit.list(`/v1/approvals?mine=true&runId=${approval.runId}`)).toEqual([]);
    expect(await approve(lou, approval)).toBe('approved');
  }
  expect(await approve(kit, await ask('one', ghost), { args: { policy: 'others' } })).toBe('OWN_REQUEST');
  expect(await approve(kit, await ask('one', ghost))).toBe('approved');
  expect(await approve(kit, await ask('others', await personWith(stack, 'client', 'shop')))).toBe('approved');
});

test('takes an address as verified where Microsoft Entra ID says that its domain is', async () => {
  provider.people.set('ned', { email: 'Ned@example.com', xms_edov: true, groups: ['support'] });
  expect((await (await signInAs(stack.url, 'ned')).get<Me>('/v1/me')).name).toBe('ned@example.com');
});

test('reads groups at a path in the ID token, from a provider with no userinfo that was down at the start', async () => {
  const other = await startIdentityProvider({
    features: { userinfo: { enabled: false }, devInteractions: { enabled: false } },
  });
  other.isDown = true;
  const second = await startStack({ config, env: { ...other.env, HOLDPOINT_OIDC_GROUPS_CLAIM: 'realm.roles' } });
  try {
    expect((await signInAs(second.url, 'ivy')).landedAt).toBe('/?signIn=unavailable');
    other.isDown = false;
    other.people.set('ivy', { realm: { roles: 'platform' } });
    const ivy = await signInAs(second.url, 'ivy');
    other.people.set('ivy', { realm: { roles: ['support'] } });
    expect(await standing(ivy)).toBe('admin');
    await letPass(1, second);
    expect(await standing(ivy)).toBe('approver');

    // With no refresh token either, the groups cannot be read again.
    other.givesRefreshTokens = false;
    const again = await signInAs(second.url, 'ivy');
    await letPass(15, second);
    expect(await standing(again)).toBe(401);
  } finally {
    await second.stop();
    other.close();
  }
});
