import assert from 'node:assert/strict';
import type { ApprovalView, RunView } from '../../../../api/types.ts';
import { until } from '../../../support/until.ts';
import {
  answer,
  approve,
  keepRun,
  logOf,
  newApprover,
  pause,
  type Scenario,
  scenario,
  type Site,
  succeeded,
  unsentKey,
  waiting,
  withKey,
} from './scenario.ts';

/** Approves the run's payment of 2, and returns the key of its payment of 3. */
async function approveFirst(site: Site, id: string, account: string): Promise<string> {
  const asking = (amount: number): Promise<ApprovalView> =>
    until(async () =>
      (await site.api.approvals(id)).find(({ args }) => (args as { amount: number }).amount === amount),
    );
  await site.api.decide((await asking(2)).id, 'approve');
  await until(() => site.sent(account).length === 2);
  await asking(3);
  await until(async () => (await site.api.read(id)).status === 'waiting');
  return unsentKey(site, id);
}

const refundsOf = ({ shop }: Site, orderId: string): unknown[] =>
  shop.requests
    .filter(({ route, body }) => route === 'POST /refunds' && body.includes(orderId))
    .map(({ headers, body }) => [headers['idempotency-key'], (JSON.parse(body) as { amount: number }).amount]);

export const agents: Scenario[] = [
  scenario('a nested graph pays only the branch that still waited', {
    async before(site) {
      const run = await pause(site, 'nested', 'approval', 'nested');
      const key = await approveFirst(site, run.id, 'nested');
      keepRun(site, run);
      return { id: run.id, key };
    },
    async after(site, { id, key }) {
      await approve(site, id);
      assert.deepEqual(
        [await logOf(site, id), site.sent('nested')],
        [['paid 1', 'paid 2', 'paid 3'], [{ amount: 3, key }]],
      );
    },
  }),

  scenario('a tool loop makes the last call of its turn, and tells the model all three results', {
    async before(site) {
      const run = await site.api.submit({ agent: 'clerk', message: 'Pay 1, 2 and 3.' });
      const key = await approveFirst(site, run.id, 'clerk');
      keepRun(site, run);
      return { id: run.id, key };
    },
    async after(site, { id, key }) {
      await approve(site, id);
      const { reply } = await succeeded(site, id);
      assert.deepEqual([reply, site.sent('clerk')], ['paid 1, paid 2, paid 3', [{ amount: 3, key }]]);
    },
  }),

  scenario('a parent keeps the child run that it started', {
    async before(site) {
      const { id } = await site.api.submit({ agent: 'parent', userId: 'parent', input: { account: 'child' } });
      await waiting(site, id, 'input');
      const [child] = await site.api.list<RunView>('/v1/runs?agent=pay_gated&userId=parent');
      return { id, childId: child!.id, key: await unsentKey(site, child!.id) };
    },
    async after(site, { id, childId, key }) {
      await answer(site, id, 'yes');
      assert.deepEqual(await logOf(site, id), [childId, 'yes']);
      await approve(site, childId);
      assert.deepEqual([await logOf(site, childId), site.sent('child')], [['paid 100'], [{ amount: 100, key }]]);
      assert.equal((await site.api.list('/v1/runs?userId=parent')).length, 2);
    },
  }),

  scenario('an after-sales refund is paid once, and the customer is told in their conversation', {
    async before(site) {
      const chat = await site.api.run({ agent: 'after-sales', userId: 'ada', message: 'Please refund order W1001.' });
      const [refund] = await site.api.list<RunView>('/v1/runs?agent=refund&userId=ada');
      keepRun(site, chat);
      keepRun(site, await waiting(site, refund!.id, 'approval'));
      return { id: refund!.id, threadId: chat.threadId, key: await unsentKey(site, refund!.id) };
    },
    async after(site, { id, threadId, key }) {
      const messages = async (): Promise<unknown[]> => (await site.api.thread(threadId)).state.messages as unknown[];
      const { length } = await messages();
      await approve(site, id);
      assert.equal((await succeeded(site, id)).output.outcome, 'refunded');
      assert.deepEqual(refundsOf(site, 'W1001'), [[key, 10_000]]);
      assert.match(JSON.stringify(await until(async () => (await messages())[length])), /\$100\.00/);
    },
  }),

  scenario('a large after-sales refund that one person has lowered is paid when a second signs', {
    async before(site) {
      const { id } = await site.api.submit({ agent: 'refund', userId: 'bo', input: { orderId: 'W1002' } });
      const args = { ...((await site.api.pendingApproval(id)).args as object), amount: 60_000 };
      const key = await unsentKey(site, id);
      await approve(withKey(site, await newApprover(site, 'Lena')), id, { args });
      keepRun(site, await waiting(site, id, 'approval'));
      return { id, key };
    },
    async after(site, { id, key }) {
      await approve(site, id, { revision: 2 });
      assert.equal((await succeeded(site, id)).output.outcome, 'refunded');
      assert.deepEqual(refundsOf(site, 'W1002'), [[key, 60_000]]);
    },
  }),

  scenario('a sales follow-up takes its reply, and sends no second email', {
    async before(site) {
      const { id } = await site.api.submit({ agent: 'sales-follow-up', input: { clientId: 'c1' } });
      keepRun(site, await waiting(site, id, 'input'));
      assert.equal(site.mails.length, 1);
      return id;
    },
    async after(site, id) {
      await answer(site, id, 'Call me.');
      const { outcome, note } = (await succeeded(site, id)).output;
      assert.deepEqual(
        [outcome, note, site.mails, site.asked('/crm/activities').length],
        ['replied', 'Call me.', [], 1],
      );
    },
  }),
];
