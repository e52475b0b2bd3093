import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import type { CreatedWebhook, DeliveryView, WebhookEvent, WebhookView } from '../../api/types.ts';
import { takeDueDeliveries } from '../../runtime/webhooks/deliveries.ts';
import { sealed } from '../support/audit.ts';
import { clientOf, type Client } from '../support/client.ts';
import { startStack, useStack } from '../support/stack.ts';
import { newStorage } from '../support/storage.ts';
import { teller, tellerConfig } from '../support/teller.ts';
import { until } from '../support/until.ts';

const config = tellerConfig({ post: (ctx, content) => ctx.postMessage({ threadId: ctx.threadId, content }) });
const env = { HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS: 'true', HOLDPOINT_LEASE_MS: '3000' };
const stack = useStack({ config, env });

interface Received {
  headers: IncomingHttpHeaders;
  body: string;
  event: WebhookEvent;
}
const inboxes = new Map<string, { received: Received[]; answer: (response: ServerResponse) => void }>();
const receiver = createServer((request, response) => {
  void text(request).then((body) => {
    const inbox = inboxes.get(request.url ?? '');
    inbox?.received.push({ headers: request.headers, body, event: JSON.parse(body) });
    return inbox?.answer(response);
  });
});
const urlOf = (path: string, host = '127.0.0.1') => `http://${host}:${(receiver.address() as AddressInfo).port}${path}`;
const answering =
  (status: number, headers = {}) =>
  (response: ServerResponse) =>
    void response.writeHead(status, headers).end();

beforeAll(() => once(receiver.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => receiver.close().closeAllConnections());
afterEach(async () => {
  for (const { id } of await stack.list<WebhookView>('/v1/webhooks')) await stack.send('DELETE', `/v1/webhooks/${id}`);
});

async function register({
  events,
  answer = answering(204),
  on = stack as Client,
  host,
}: {
  events?: string[];
  answer?: (response: ServerResponse) => void;
  on?: Client;
  host?: string;
} = {}) {
  const path = `/token-in-path-${inboxes.size}`;
  const inbox = { received: [] as Received[], answer };
  inboxes.set(path, inbox);
  const webhook = await on.post<CreatedWebhook>('/v1/webhooks', { url: urlOf(path, host), events });
  const deliveries = (client = on) => client.list<DeliveryView>(`/v1/webhooks/${webhook.id}/deliveries`);
  const delivery = (isReady: (delivery: DeliveryView) => unknown, client = on) =>
    until(async () => (await deliveries(client)).find(isReady));
  return Object.assign(inbox, webhook, { path, deliveries, delivery });
}

test('tells of an approval from its request to the end of its run, signed as Standard Webhooks has it', async () => {
  const hook = await register();
  const run = await stack.run(teller('pay', 'what the customer wrote'));
  const approval = await stack.pendingApproval(run.id);
  await until(() => hook.received.length === 1);
  await stack.decide(approval.id, 'approve');
  await until(() => hook.received.length === 3);

  const events = hook.received.map(({ body, headers }) =>
    new Webhook(hook.secret).verify(body, headers as Record<string, string>),
  );
  const data = { tenant: 'default', agent: 'teller', runId: run.id, threadId: run.threadId };
  expect(events).toEqual(
    expect.arrayContaining(
      [
        { type: 'approval.requested', data: { ...data, approvalId: approval.id } },
        { type: 'approval.settled', data: { ...data, approvalId: approval.id, action: 'approval.approved' } },
        { type: 'run.finished', data: { ...data, action: 'run.succeeded' } },
      ].map(({ type, data: some }) => ({ type, timestamp: expect.any(String), data: expect.objectContaining(some) })),
    ),
  );
  expect(JSON.stringify(hook.received)).not.toContain('what the customer wrote');
});

test('tells of every other event once', async () => {
  const hook = await register();
  const [, , , rejected, withdrawn] = await Promise.all(
    ['rush', 'handOff', 'wire', 'pay', 'pay'].map((task) => stack.run(teller(task))),
  );
  await stack.decide((await stack.pendingApproval(rejected!.id)).id, 'reject');
  await stack.post(`/v1/runs/${withdrawn!.id}/cancel`);
  const expected = [
    ...Array.from({ length: 3 }, () => 'approval.requested approval.requested'),
    'approval.overdue approval.reminded',
    'approval.overdue approval.escalated',
    'approval.settled approval.expired',
    'approval.settled approval.rejected',
    'approval.settled approval.withdrawn',
    'handoff.opened handoff.opened',
    'effect.unknown tool.unknown',
    'run.finished run.succeeded',
    'run.finished run.cancelled',
    'run.finished run.failed',
    'run.finished run.failed',
  ];
  await until(() => hook.received.length >= expected.length);
  expect(hook.received.map(({ event }) => `${event.type} ${event.data.action}`).toSorted()).toEqual(
    expected.toSorted(),
  );
  const subjects = hook.received.filter(({ event }) => event.type !== 'run.finished').map(({ event }) => event.data);
  expect(subjects.filter(({ approvalId, callId, handoffId }) => !(approvalId ?? callId ?? handoffId))).toEqual([]);
});

test('tells only of the chosen events, of its own tenant, since it was made, and of no posted message', async () => {
  const { key } = await stack.post<{ key: string }>('/v1/keys', { name: 'eve', role: 'admin', tenant: 'other' });
  const other = clientOf(stack.url, key);
  await stack.run(teller('look'));
  const hook = await register({ events: ['run.finished'] });
  await other.run(teller('look'));
  await stack.run(teller('pay'));
  const run = await stack.run(teller('post', 'hello'));
  await until(async () => JSON.stringify(await stack.thread(run.threadId)).includes('assistant'));
  await sealed(stack);
  const deliveries = await hook.deliveries();
  expect(deliveries.map(({ event }) => event.data.runId)).toEqual([run.id]);

  expect(await other.list('/v1/webhooks')).toEqual([]);
  expect((await other.send('GET', `/v1/webhooks/${hook.id}/deliveries`)).status).toBe(404);
  expect((await other.send('POST', `/v1/deliveries/${deliveries[0]?.id}/resend`)).status).toBe(404);
  expect((await other.send('DELETE', `/v1/webhooks/${hook.id}`)).status).toBe(404);
});

test('retries with the same id after longer and longer waits, gives up, and can be resent', async () => {
  const hook = await register({ answer: answering(503) });
  await stack.run(teller('look'));
  const hours: number[] = [];
  for (let attempt = 3; attempt < 10; attempt++) {
    const waitOf = ({ nextAttemptAt, lastAttemptAt }: DeliveryView) =>
      Date.parse(nextAttemptAt!) - Date.parse(lastAttemptAt!);
    // While an attempt is under way, the next is due in less than 20 seconds.
    const delivery = await hook.delivery((each) => each.attempts === attempt && waitOf(each) > 20_000);
    hours.push(waitOf(delivery) / 3_600_000);
    await stack.runtime.db.delivery.update({ where: { id: delivery.id }, data: { dueAt: new Date(0) } });
  }
  expect(hours).toEqual(hours.toSorted((a, b) => a - b));
  expect(hours.reduce((sum, each) => sum + each)).toBeGreaterThan(70);
  const failed = await hook.delivery(({ status }) => status === 'failed');
  expect(failed).toMatchObject({ attempts: 10, lastStatus: 503, nextAttemptAt: null });

  hook.answer = answering(200);
  await stack.post(`/v1/deliveries/${failed.id}/resend`);
  expect(await hook.delivery(({ status }) => status === 'succeeded')).toMatchObject({ attempts: 11, lastError: null });
  expect(hook.received.map(({ headers }) => headers['webhook-id'])).toEqual(
    Array.from({ length: 11 }, () => failed.id),
  );

  const trail = await stack.list('/v1/audit');
  expect(trail).toContainEqual(expect.objectContaining({ action: 'delivery.resent', actor: 'person:admin' }));
  expect(stack.logs).toContainEqual(expect.objectContaining({ deliveryId: failed.id }));
  expect(JSON.stringify([trail, stack.logs])).not.toContain('token-in-path');
  expect(JSON.stringify([trail, stack.logs, await stack.list('/v1/webhooks')])).not.toContain(hook.secret.slice(6));
});

test('says that a receiver is down, and resends all that it missed without using up their retries', async () => {
  const hook = await register({ answer: answering(503) });
  const failing = async () => (await stack.list<WebhookView>('/v1/webhooks'))[0]!.failing;
  expect(await failing()).toBeNull();
  for (let index = 0; index < 3; index++) await stack.run(teller('look'));
  await until(async () => (await failing())?.count === 3);
  expect(await failing()).toMatchObject({ lastError: expect.stringContaining('503') });
  await stack.runtime.db.delivery.updateMany({ data: { status: 'failed', attempts: 10, dueAt: null } });

  expect(await stack.post(`/v1/webhooks/${hook.id}/resend`)).toEqual({ resent: 3 });
  // The eleventh attempt fails too, and is followed by another.
  await until(async () => (await hook.deliveries()).every(({ attempts }) => attempts > 11));
  hook.answer = answering(204);
  await stack.post(`/v1/webhooks/${hook.id}/resend`);
  await until(async () => (await hook.deliveries()).every(({ status }) => status === 'succeeded'));
  expect(await failing()).toBeNull();
  expect(await stack.post(`/v1/webhooks/${hook.id}/resend`)).toEqual({ resent: 0 });
});

test('follows no redirect, and lets no silent receiver hold up another', async () => {
  const silent = await register({ answer: () => {} });
  const target = await register({ events: ['handoff.opened'] });
  const moved = await register({ answer: answering(307, { location: urlOf(target.path) }) });
  await stack.run(teller('look'));
  await until(() => silent.received.length === 1);
  const { id } = await stack.run(teller('look'));
  await moved.delivery(({ event, lastStatus }) => event.data.runId === id && lastStatus === 307);
  expect((await silent.deliveries()).map(({ lastError }) => lastError)).toEqual([null, null]);
  expect(target.received).toEqual([]);
});

test('sends again what a worker took and never reported on', async () => {
  const hook = await register();
  await stack.run(teller('look'));
  const { id } = await hook.delivery(({ status }) => status === 'succeeded');
  await stack.runtime.db.$transaction(async (sql) => {
    await sql.delivery.update({ where: { id }, data: { status: 'pending', dueAt: new Date(0) } });
    expect(await takeDueDeliveries(sql, hook.id, 1, 500)).toHaveLength(1);
  });
  await hook.delivery(({ status, attempts }) => status === 'succeeded' && attempts === 3);
  expect(hook.received).toHaveLength(2);
});

test.each(['ftp://127.0.0.1/', 'no url', `http://127.0.0.1/${'x'.repeat(2048)}`, 'http://127.0.0.1/\0'])(
  'refuses bad URL %#',
  async (url) => {
    expect(await stack.send('POST', '/v1/webhooks', { url })).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining('url') },
    });
  },
);

test('keeps a tenant to 20 webhooks, however many are asked for at once', async () => {
  const asked = Array.from({ length: 22 }, () => stack.send('POST', '/v1/webhooks', { url: urlOf('/') }));
  const refused = (await Promise.all(asked)).filter(({ status }) => status !== 201);
  expect(refused.map(({ body }) => body.code)).toEqual(['WEBHOOK_LIMIT', 'WEBHOOK_LIMIT']);
});

test('keeps deliveries over a restart, and without the setting connects to no loopback target', async () => {
  const storage = await newStorage();
  const first = await startStack({ config, env, storage });
  const hooks = [
    await register({ on: first, answer: () => {} }),
    await register({ on: first, answer: () => {}, host: 'localhost' }),
  ];
  await first.run(teller('look'));
  await until(() => hooks.every(({ received }) => received.length === 1)).finally(() => first.stop());

  const strict = await startStack({ config, storage });
  try {
    for (const hook of hooks) {
      await hook.delivery(({ lastError }) => lastError?.includes('private IP address'), strict);
      expect(hook.received).toHaveLength(1);
    }
    for (const host of ['127.0.0.1', 'localhost', '2130706433', '[::ffff:127.0.0.1]']) {
      const { body } = await strict.send('POST', '/v1/webhooks', { url: urlOf('/', host) });
      expect(body.code).toBe('PRIVATE_TARGET');
    }
  } finally {
    await strict.stop();
    await storage.remove();
  }
});
