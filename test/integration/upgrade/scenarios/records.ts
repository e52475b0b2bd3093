import assert from 'node:assert/strict';
import { Webhook } from 'standardwebhooks';
import type { CreatedWebhook, DeliveryView, HandoffView, ScheduleView } from '../../../../api/types.ts';
import { until } from '../../../support/until.ts';
import { keepRun, logOf, pause, type Scenario, scenario, succeeded, withKey } from './scenario.ts';

/** The account is text that only `json` can hold. */
const SUBMISSION = { agent: 'pay', threadKey: 'finished', input: { account: 'nul \0 lone \ud800 退款' } };
const REPEATABLE = { 'idempotency-key': 'first-payment' };

export const records: Scenario[] = [
  scenario('a finished run answers its Idempotency-Key, and its thread goes on', {
    async before(site) {
      const run = await succeeded(site, (await site.api.submit(SUBMISSION, REPEATABLE)).id);
      keepRun(site, run);
      site.keep(`/v1/audit?runId=${run.id}`);
      return run.id;
    },
    async after(site, id) {
      assert.equal((await site.api.submit(SUBMISSION, REPEATABLE)).id, id);
      const next = await site.api.submit({ ...SUBMISSION, input: { amount: 5 } });
      assert.deepEqual(await logOf(site, next.id), ['paid 100', 'paid 5']);
      assert.equal(site.sent(SUBMISSION.input.account).length, 1);
    },
  }),

  scenario('rejected and withdrawn approvals stay settled, and an erased thread stays erased', {
    async before(site) {
      const ask = (): ReturnType<typeof pause> => pause(site, 'pay_gated', 'approval', 'settled');
      const [rejected, cancelled, erased] = [await ask(), await ask(), await ask()];
      const ids = await Promise.all(
        [rejected, cancelled].map(async ({ id }) => (await site.api.pendingApproval(id)).id),
      );
      await site.api.decide(ids[0]!, 'reject', { comment: 'Not ours.' });
      for (const { id } of [cancelled, erased]) await site.api.post(`/v1/runs/${id}/cancel`);
      for (const { id } of [rejected, cancelled, erased]) await site.api.ended(id);
      assert.equal((await site.api.send('DELETE', `/v1/threads/${erased.threadId}`)).status, 200);
      for (const run of [rejected, cancelled]) keepRun(site, run);
      site.keep(`/v1/audit?runId=${rejected.id}`, `/v1/audit?runId=${erased.id}`);
      return { ids, threadId: erased.threadId };
    },
    async after({ api }, { ids, threadId }) {
      for (const id of ids) await assert.rejects(api.decide(id, 'approve'), /APPROVAL_SETTLED/);
      await assert.rejects(api.thread(threadId), / 404 /);
    },
  }),

  scenario('a key keeps its tenant, and a revoked one stays revoked', {
    async before(site) {
      const make = (name: string): Promise<{ id: string; key: string }> =>
        site.api.post('/v1/keys', { name, role: 'viewer', tenant: 'acme' });
      const [live, revoked] = [await make('live'), await make('revoked')];
      await site.api.send('DELETE', `/v1/keys/${revoked.id}`);
      site.keep('/v1/keys');
      return { live: live.key, revoked: revoked.key };
    },
    async after(site, { live, revoked }) {
      assert.deepEqual(await withKey(site, live).api.list('/v1/runs'), []);
      await assert.rejects(withKey(site, revoked).api.list('/v1/runs'), / 401 /);
    },
  }),

  scenario('a thread that is with staff can be released', {
    async before(site) {
      keepRun(site, await site.api.run({ agent: 'hands_off', message: 'A person, please.' }));
      site.keep('/v1/handoffs');
      return (await site.api.list<HandoffView>('/v1/handoffs?status=open'))[0]!.id;
    },
    async after({ api }, id) {
      await api.post(`/v1/handoffs/${id}/release`);
      assert.deepEqual(await api.list('/v1/handoffs?status=open'), []);
    },
  }),

  scenario("a user's facts are read and their notes are found", {
    async before(site) {
      await succeeded(site, (await site.api.submit({ agent: 'remembers', userId: 'ada' })).id);
      site.keep('/v1/memories?userId=ada');
      return null;
    },
    async after(site) {
      const { id } = await site.api.submit({ agent: 'recalls', userId: 'ada' });
      assert.match(JSON.stringify(await logOf(site, id)), /"courier":"UPS".*Prefers green kettles/);
    },
  }),

  scenario('a schedule makes the tick that it missed, and a paused one stays paused', {
    async before(site) {
      const make = (account: string): Promise<ScheduleView> =>
        site.api.post('/v1/schedules', {
          cron: '@hourly',
          timeZone: 'Europe/Berlin',
          run: { agent: 'pay', input: { account } },
        });
      const [hourly, paused] = [await make('hourly'), await make('paused')];
      await site.api.post(`/v1/schedules/${paused.id}/pause`);
      site.keep(`/v1/schedules/${paused.id}`);
      return hourly.id;
    },
    async after(site, id) {
      await until(() => site.sent('hourly').length);
      const { lastRunId } = await site.api.get<ScheduleView>(`/v1/schedules/${id}`);
      assert.deepEqual([await logOf(site, lastRunId!), site.sent('paused')], [['paid 100'], []]);
    },
  }),

  scenario('a webhook that could not be delivered arrives under its id, signed with its secret', {
    async before(site) {
      const hook = { url: site.webhookUrl, events: ['effect.unknown'], description: 'Pager' };
      const { id, secret } = await site.api.post<CreatedWebhook>('/v1/webhooks', hook);
      site.manners.set('paged', 'fails');
      await pause(site, 'pay_once', 'effect', 'paged');
      const deliveries = (): Promise<DeliveryView[]> => site.api.list(`/v1/webhooks/${id}/deliveries`);
      const delivery = await until(async () => (await deliveries()).find(({ lastStatus }) => lastStatus === 503));
      site.keep('/v1/webhooks');
      return { secret, deliveryId: delivery.id };
    },
    async after(site, { secret, deliveryId }) {
      const { headers, body } = await until(() =>
        site.asked('/hook').find((asked) => asked.headers['webhook-id'] === deliveryId),
      );
      const event = new Webhook(secret).verify(JSON.stringify(body), headers as Record<string, string>);
      assert.equal((event as { type: string }).type, 'effect.unknown');
    },
  }),
];
