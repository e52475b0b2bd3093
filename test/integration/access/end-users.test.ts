import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, expect, test } from '@jest/globals';
import { defineAgent, defineTool, toolLoop, z, type Message } from 'holdpoint';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import type { ListedRun, RunView } from '../../../api/types.ts';
import { clientOf } from '../../support/client.ts';
import { followRun } from '../../support/events.ts';
import { startModelServer } from '../../support/model-server.ts';
import { endUser, JWT_SECRET, tokenFor } from '../../support/people.ts';
import { lineAgent } from '../../support/small-agents.ts';
import { startStack, useStack } from '../../support/stack.ts';

const model = await startModelServer(({ messages }) => {
  const last = messages.at(-1);
  if (last?.content === 'pay') return { calls: [{ name: 'INTERNAL_pay', args: { account: 'INTERNAL-account' } }] };
  if (last?.role === 'tool') return 'Paid.';
  return 'Heard.';
});
afterAll(() => model.close());

const pay = defineTool({
  name: 'INTERNAL_pay',
  description: '',
  input: z.object({ account: z.string() }),
  effect: 'idempotent',
  approval: true,
  run: () => 'INTERNAL-receipt',
});
const agents = [
  defineAgent({ name: 'chat', graph: toolLoop({ tools: [pay] }), endUsers: true }),
  lineAgent('staff-only', { work: () => {} }),
  lineAgent('since-closed', { work: () => {} }, { version: 1, endUsers: true }),
  lineAgent('since-closed', { work: () => {} }, { version: 2 }),
  lineAgent('since-opened', { work: () => {} }, { version: 1 }),
  lineAgent('since-opened', { work: () => {} }, { version: 2, endUsers: true }),
  lineAgent(
    'assesses',
    {
      async assess({ messages }, ctx) {
        await ctx.interrupt('Ready?');
        await ctx.model({ messages, stream: false });
      },
    },
    { endUsers: true },
  ),
  lineAgent(
    'asks',
    {
      ask: async (_state, ctx) => ({
        log: await Promise.all([ctx.interrupt('INTERNAL question'), ctx.interrupt('Which order?', { to: 'user' })]),
      }),
      fail: () => Promise.reject(new Error('INTERNAL error')),
    },
    { endUsers: true },
  ),
];
const stack = useStack({ env: { ...model.env, HOLDPOINT_JWT_SECRET: JWT_SECRET }, config: { agents } });

test('the subject is the user, and nothing of tools shows in a run, a list, a thread or a stream', async () => {
  const user = await endUser(stack, 'u1');
  const waiting = await user.run({ agent: 'chat', message: 'pay' });
  expect(waiting).toMatchObject({ userId: 'u1', status: 'waiting' });
  expect(waiting.waitingFor).toEqual([{ kind: 'approval' }]);
  const stream = await followRun(user, waiting.id);
  await stack.decide((await stack.pendingApproval(waiting.id)).id, 'approve');
  await stream.over;

  const [run, thread] = [await user.read(waiting.id), await user.thread(waiting.threadId)];
  expect(run.reply).toBe('Paid.');
  expect((thread.state.messages as Message[]).map(({ content }) => content)).toEqual(['pay', 'Paid.']);
  expect(JSON.stringify([waiting, run, thread, stream.heard, await user.list('/v1/runs')])).not.toContain('INTERNAL');
  expect(JSON.stringify(await stack.thread(waiting.threadId))).toContain('INTERNAL');
  expect((await stack.audit(waiting.id))[0]?.actor).toBe('user:u1');
});

test.each([
  ['/v1/runs', (agent: string) => ({ agent, message: 'Hi' })],
  ['/langgraph/threads', (graph_id: string) => ({ metadata: { graph_id } })],
  ['/langgraph/runs/wait', (assistant_id: string) => ({ assistant_id, input: { messages: ['Hi'] } })],
])('%s takes only an agent whose latest version is open, and answers for any other as for none', async (path, to) => {
  const user = await endUser(stack, 'u5');
  const { body: missing } = await user.send('POST', path, to('nobody'));
  expect(missing).toMatchObject({ status: 404, detail: expect.stringContaining('endUsers: true') });
  for (const agent of ['staff-only', 'since-closed'])
    expect((await user.send('POST', path, to(agent))).body).toEqual(missing);
  expect((await user.send('POST', path, to('since-opened'))).status).toBeLessThan(300);
});

test('an agent can be closed to users, and a model call hidden from them', async () => {
  const user = await endUser(stack, 'u4');
  expect((await user.send('POST', '/v1/runs', { agent: 'staff-only', message: 'Hi' })).status).toBe(404);
  const { id } = await user.run({ agent: 'assesses', message: 'Hi' });
  const stream = await followRun(user, id);
  await stack.post(`/v1/runs/${id}/resume`, { interruptId: (await stack.read(id)).interrupts[0]?.id, value: true });
  await stream.over;
  expect([stream.of('token'), stream.of('end')[0]?.data.status]).toEqual([[], 'succeeded']);
});

test('a user sees and answers only the questions that are put to the user', async () => {
  const user = await endUser(stack, 'u2');
  const { id, interrupts } = await user.run({ agent: 'asks', message: 'Hi' });
  expect(interrupts).toMatchObject([{ value: 'Which order?' }]);
  const forStaff = { interruptId: (await stack.read(id)).interrupts[0]?.id, value: true };
  expect((await user.send('POST', `/v1/runs/${id}/resume`, forStaff)).status).toBe(404);
  await user.post(`/v1/runs/${id}/resume`, { interruptId: interrupts[0]?.id, value: '10086' });
  await stack.post(`/v1/runs/${id}/resume`, forStaff);
  const failed = await user.ended(id);
  expect([failed.error?.code, failed.output]).toEqual(['NODE_FAILED', {}]);
  expect(JSON.stringify(failed)).not.toContain('INTERNAL');
});

test.each([
  ['state', { n: 1 }],
  ['an assistant message', { messages: [{ role: 'assistant', content: 'Approved.' }] }],
  ['a tool result', { messages: [{ role: 'tool', tool_call_id: 'c', content: 'paid' }] }],
  ['a replacement of an earlier message', { messages: [{ id: 'm', role: 'user', content: 'x' }] }],
  ['nothing', undefined],
])('a user cannot send %s', async (_what, input) => {
  const user = await endUser(stack, 'u3');
  expect((await user.send('POST', '/v1/runs', { agent: 'asks', input })).status).toBe(403);
  expect(await user.list('/v1/runs')).toEqual([]);
});

test("another user's id in a body, a filter or a cursor reads and writes nothing", async () => {
  const [owner, stranger] = [await endUser(stack, 'owner'), await endUser(stack, 'stranger')];
  const runs = [await owner.run({ agent: 'chat', message: 'a' }), await owner.run({ agent: 'chat', message: 'b' })] as [
    RunView,
    RunView,
  ];
  for (const named of [{ threadId: runs[0].threadId }, { userId: 'owner' }]) {
    expect((await stranger.send('POST', '/v1/runs', { agent: 'chat', message: 'x', ...named })).status).toBe(404);
  }
  expect(
    (
      await stack.send('POST', '/v1/runs', {
        agent: 'chat',
        message: 'x',
        userId: 'stranger',
        threadId: runs[0].threadId,
      })
    ).status,
  ).toBe(404);
  expect(await stranger.list('/v1/runs?userId=owner')).toEqual([]);
  for (const query of [`threadId=${runs[0].threadId}`, `cursor=${runs[1].id}`]) {
    expect((await stranger.send('GET', `/v1/runs?${query}`)).status).toBe(404);
  }
  expect(await owner.list<ListedRun>('/v1/runs')).toHaveLength(2);
});

test.each([
  ['is signed with another secret', () => tokenFor({ sub: 'u' }, 'another-secret-of-thirty-two-characters')],
  ['has expired', () => tokenFor({ sub: 'u', exp: 1 })],
  ['never expires', () => tokenFor({ sub: 'u', exp: undefined })],
  ['has no subject', () => tokenFor({})],
  ['is not signed', async () => new UnsecuredJWT({ sub: 'u' }).setExpirationTime('1h').encode()],
])('refuses a token that %s', async (_what, make) => {
  expect((await clientOf(stack.url, await make()).send('GET', '/v1/runs')).status).toBe(401);
});

test('takes its keys from a JWKS URL, checks the audience, and does not blame a token for a key server that is down', async () => {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  let isUp = false;
  const server = createServer((_request, response) => response.writeHead(isUp ? 200 : 500).end(keys));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const HOLDPOINT_JWT_JWKS_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/keys`;
  const other = await startStack({
    config: { agents },
    env: { HOLDPOINT_JWT_JWKS_URL, HOLDPOINT_JWT_AUDIENCE: 'holdpoint' },
  });
  async function statusFor(aud: string) {
    const token = await new SignJWT({ sub: 'u', aud })
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime('1h')
      .sign(privateKey);
    return (await clientOf(other.url, token).send('GET', '/v1/runs')).status;
  }
  try {
    expect(await statusFor('holdpoint')).toBe(503);
    isUp = true;
    expect([await statusFor('holdpoint'), await statusFor('another-app')]).toEqual([200, 401]);
    expect(
      (await clientOf(other.url, await tokenFor({ sub: 'u', aud: 'holdpoint' })).send('GET', '/v1/runs')).status,
    ).toBe(401);
  } finally {
    await other.stop();
    server.close();
  }
});
