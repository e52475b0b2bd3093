import { beforeAll, expect, test } from '@jest/globals';
import { clientOf, type Client } from '../../support/client.ts';
import { useFurnishedStack, type Furniture } from '../../support/furnished-stack.ts';
import { endUser, personWith } from '../../support/people.ts';

const { stack, furnish, operations } = useFurnishedStack();

const ADMIN = ['admin'];
const DECIDERS = ['approver', ...ADMIN];
const STAFF = ['viewer', ...DECIDERS];
const KEYS = ['client', ...STAFF];
const ALL = ['owner', ...KEYS];

/** What an admin of another tenant gets: no sign that it exists, a refusal, or an answer about their own tenant. */
type Foreign = 404 | 403 | 'own';
type Row = [
  route: string,
  allowed: string[],
  foreign: Foreign,
  ids?: (keyof Furniture)[],
  body?: (things: Furniture) => object,
];

// What destroys something comes after all that need it.
const TABLE: Row[] = [
  ['GET /v1/me', KEYS, 'own'],
  ['GET /v1/agents', KEYS, 'own'],
  [
    'POST /v1/runs',
    ['owner', 'client', 'admin'],
    404,
    [],
    ({ thread }) => ({ agent: 'quick', threadId: thread, message: 'Hi' }),
  ],
  ['GET /v1/runs', ALL, 'own'],
  ['GET /v1/runs/count', KEYS, 'own'],
  ['POST /v1/runs/retry', ['client', 'admin'], 'own', [], () => ({ before: '2000-01-01T00:00:00Z' })],
  ['POST /v1/runs/cancel', ['client', 'admin'], 'own', [], () => ({ before: '2000-01-01T00:00:00Z' })],
  ['GET /v1/runs/{id}', ALL, 404, ['run']],
  ['GET /v1/runs/{id}/events', ALL, 404, ['ended']],
  ['GET /v1/runs/{id}/steps', KEYS, 404, ['run']],
  ['GET /v1/runs/{id}/steps/{stepId}/state', KEYS, 404, ['run', 'step']],
  ['GET /v1/calls/{id}', KEYS, 404, ['call']],
  ['GET /v1/threads/{id}', ALL, 404, ['thread']],
  ['GET /v1/threads/{id}/events', ALL, 404, ['thread']],
  ['GET /v1/tools', KEYS, 'own'],
  ['POST /v1/tools/{name}/calls', ['client', 'admin'], 'own', [], () => ({ args: {} })],
  ['GET /v1/memories', ALL, 'own'],
  ['GET /v1/recall-mode', KEYS, 'own'],
  ['GET /v1/approvals', STAFF, 'own'],
  ['GET /v1/approvals/{id}', STAFF, 404, ['approval']],
  ['GET /v1/effects', STAFF, 'own'],
  ['GET /v1/ledger', STAFF, 'own'],
  ['GET /v1/ledger/days', STAFF, 'own'],
  ['GET /v1/ledger/export.csv', STAFF, 'own'],
  ['GET /v1/allowances', STAFF, 'own'],
  ['POST /v1/allowances/{tool}/suspend', DECIDERS, 'own'],
  ['POST /v1/allowances/{tool}/resume', ADMIN, 'own'],
  ['POST /v1/events', ['client', 'admin'], 'own', [], () => ({ name: 'parcel', key: '1' })],
  ['GET /v1/answers', STAFF, 'own'],
  ['GET /v1/runs/{id}/conversation', STAFF, 404, ['run']],
  ['GET /v1/handoffs', STAFF, 'own'],
  ['GET /v1/handoffs/{id}', STAFF, 404, ['handoff']],
  ['GET /v1/overview', STAFF, 'own'],
  ['GET /v1/audit', STAFF, 'own'],
  ['GET /v1/audit/export.jsonl', STAFF, 'own'],
  ['GET /v1/audit/export.csv', STAFF, 'own'],
  ['GET /v1/audit/count', STAFF, 'own'],
  ['GET /v1/audit/verification', STAFF, 'own'],
  ['GET /v1/fleet', ADMIN, 403],
  ['GET /metrics', ADMIN, 403],
  ['GET /v1/breakers', ADMIN, 403],
  ['POST /v1/breakers/{name}/open', ADMIN, 403],
  ['POST /v1/breakers/{name}/reset', ADMIN, 403],
  ['POST /v1/agents/{name}/pause', ADMIN, 403],
  ['POST /v1/agents/{name}/resume', ADMIN, 403],
  ['POST /v1/runs/{id}/fork', ADMIN, 404, ['run'], ({ step }) => ({ stepId: step })],
  ['POST /v1/runs/{id}/retry', ['client', 'admin'], 404, ['run']],
  ['POST /v1/approvals/{id}/extension', ADMIN, 404, ['approval'], () => ({ expiresAt: '2999-01-01T00:00:00Z' })],
  ['POST /v1/approvals/{id}/decisions', DECIDERS, 404, ['approval'], () => ({ decision: 'approve' })],
  ['DELETE /v1/approvals/{id}/decisions', DECIDERS, 404, ['approval']],
  ['POST /v1/effects/{id}/resolution', DECIDERS, 404, ['call'], () => ({ happened: true })],
  [
    'POST /v1/runs/{id}/resume',
    ['owner', 'client', ...DECIDERS],
    404,
    ['run'],
    ({ interrupt }) => ({ interruptId: interrupt, value: 1 }),
  ],
  ['POST /v1/runs/{id}/cancel', ['owner', 'client', 'admin'], 404, ['run']],
  ['POST /v1/runs/{id}/cancel-tree', ['client', 'admin'], 404, ['run']],
  ['POST /v1/handoffs/{id}/replies', DECIDERS, 404, ['handoff'], () => ({ message: 'Hi' })],
  ['POST /v1/handoffs/{id}/release', DECIDERS, 404, ['handoff']],
  ['GET /v1/keys', ADMIN, 'own'],
  ['POST /v1/keys', ADMIN, 403, [], () => ({ name: 'new', role: 'viewer', tenant: 'default' })],
  ['DELETE /v1/keys/{id}', ADMIN, 404, ['key']],
  ['GET /v1/people', ADMIN, 'own'],
  ['DELETE /v1/people/{name}', ADMIN, 404],
  ['GET /v1/removed-people', ADMIN, 403],
  ['DELETE /v1/removed-people/{name}', ADMIN, 403],
  ['GET /v1/schedules', STAFF, 'own'],
  ['POST /v1/schedules', ADMIN, 'own', [], () => ({ cron: '0 0 29 2 *', run: { agent: 'quick' } })],
  ['GET /v1/schedules/{id}', STAFF, 404, ['schedule']],
  ['POST /v1/schedules/{id}/pause', ADMIN, 404, ['schedule']],
  ['POST /v1/schedules/{id}/resume', ADMIN, 404, ['schedule']],
  ['DELETE /v1/schedules/{id}', ADMIN, 404, ['schedule']],
  ['GET /v1/webhooks', ADMIN, 'own'],
  ['POST /v1/webhooks', ADMIN, 'own', [], ({ url }) => ({ url })],
  ['GET /v1/webhooks/{id}/deliveries', ADMIN, 404, ['webhook']],
  ['POST /v1/webhooks/{id}/resend', ADMIN, 404, ['webhook']],
  ['POST /v1/deliveries/{id}/resend', ADMIN, 404, ['delivery']],
  ['DELETE /v1/webhooks/{id}', ADMIN, 404, ['webhook']],
  ['DELETE /v1/memories/{id}', ['owner', 'client', 'admin'], 404, ['memory']],
  ['GET /v1/threads/{id}/erasure', ADMIN, 404, ['thread']],
  ['GET /v1/users/{id}/erasure', ADMIN, 404],
  ['DELETE /v1/threads/{id}', ADMIN, 404, ['thread']],
  ['DELETE /v1/users/{id}', ADMIN, 404],
];

const UNDECLARED: Row[] = [
  ['GET /queues', STAFF, 403],
  ['GET /queues/api/queues', STAFF, 403],
  ['PUT /queues/api/queues/quick@1/retry/failed', ADMIN, 403],
];

const people: Record<string, Client> = {};
let things: Furniture;
beforeAll(async () => {
  things = await furnish();
  for (const role of KEYS) people[role] = await personWith(stack, role);
  await personWith(stack, 'viewer', 'leaver');
  people.owner = await endUser(stack, 'owner');
  people.stranger = await endUser(stack, 'stranger');
  people.namesake = await endUser(stack, 'owner', 'other');
  people.foreigner = await personWith(stack, 'admin', 'admin', 'other');
  people.nobody = clientOf(stack.url, 'not-a-key');
});

test('the table has every route of the OpenAPI document', async () => {
  const declared = (await operations()).map(({ method, path }) => `${method} ${path}`);
  expect(TABLE.map(([route]) => route).toSorted()).toEqual(declared.toSorted());
});

test('the routes of company sign-in need no key, and with no provider set they give no session', async () => {
  expect(await people.nobody!.get('/auth/methods')).toEqual({ oidc: null });
  for (const path of ['/auth/oidc', '/auth/oidc/callback?code=a&state=b']) {
    const { headers } = await fetch(stack.url + path, { redirect: 'manual' });
    expect([headers.get('location'), headers.get('set-cookie')]).toEqual([null, null]);
  }
});

test("another tenant's id in a filter or a cursor is not found", async () => {
  const { run, approval, call, handoff } = things;
  const [record] = await stack.audit(run);
  const queries = [
    `runs?cursor=${run}`,
    `approvals?runId=${run}`,
    `approvals?cursor=${approval}`,
    `effects?cursor=${Date.now()}_${call}`,
    `ledger?cursor=${Date.now()}_${call}`,
    `ledger/days?runId=${run}`,
    `runs?parentId=${run}`,
    `handoffs?cursor=${Date.now()}_${handoff}`,
    `approvals?threadId=${things.thread}`,
    `answers?cursor=${record?.id}`,
    `schedules?cursor=${things.schedule}`,
    `memories?cursor=${things.memory}`,
    `audit?runId=${run}`,
    `audit?cursor=${record?.id}`,
  ];
  for (const query of queries) {
    const statuses = [stack, people.foreigner!].map(async (who) => (await who.send('GET', `/v1/${query}`)).status);
    expect([query, ...(await Promise.all(statuses))]).toEqual([query, 200, 404]);
  }
});

test.each([...UNDECLARED, ...TABLE].map((row) => [row[0], row] as const))(
  '%s is open to its roles alone',
  async (_name, row) => {
    const [route, allowed, foreign, ids = [], body] = row;
    const [method, template] = route.split(' ') as [string, string];
    const values = ids.map((id) => things[id]);
    const ownName = { agents: 'quick', tools: 'look', people: 'leaver' }[template.split('/')[2]!] ?? 'tool:pay';
    const names: Record<string, string> = { '{name}': ownName, '{tool}': 'pay' };
    const path = template.replace(/\{\w+\}/g, (name) => values.shift() ?? names[name] ?? 'owner');
    const query = template.startsWith('/v1/memories') ? '?userId=owner' : '';
    const ask = (who: string) => people[who]!.send(method, path + query, body?.(things));
    const changesByPeople = () =>
      stack.runtime.db.auditRecord.count({
        where: { tenant: 'default', OR: [{ actor: { startsWith: 'person:' } }, { actor: { startsWith: 'user:' } }] },
      });
    const before = await changesByPeople();

    expect((await ask('nobody')).status).toBe(401);
    for (const who of ALL.filter((each) => !allowed.includes(each)))
      expect([who, (await ask(who)).status]).toEqual([who, 403]);
    const otherUsers = allowed.includes('owner') ? foreign : 403;
    for (const [who, expected] of [
      ['foreigner', foreign],
      ['stranger', otherUsers],
      ['namesake', otherUsers],
    ] as const) {
      const answer = await ask(who);
      expect([who, expected === 'own' && answer.status < 300 ? 'own' : answer.status]).toEqual([who, expected]);
      const { url: _url, ...named } = things;
      for (const id of Object.values(named)) expect(JSON.stringify(answer.body)).not.toContain(id);
    }
    expect(await changesByPeople()).toBe(before);

    // A conflict is an answer too: the one before may have settled it, or deleted it.
    for (const who of allowed) {
      const isGone = method === 'DELETE' && template.endsWith('}') && who !== allowed[0];
      expect(`${who} ${(await ask(who)).status}`).toMatch(isGone ? / 404$/ : / (20\d|409)$/);
    }
  },
);
