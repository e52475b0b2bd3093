import assert from 'node:assert/strict';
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
  unsentKey,
  waiting,
  withKey,
} from './scenario.ts';

export const approvals: Scenario[] = [
  scenario('an approval between two equal payments repeats neither', {
    async before(site) {
      const run = await pause(site, 'two_payments', 'approval', 'between');
      keepRun(site, run);
      return {
        id: run.id,
        firstKey: site.sent('between')[0]!.key,
        key: await unsentKey(site, run.id),
      };
    },
    async after(site, { id, firstKey, key }) {
      await approve(site, id);
      assert.deepEqual(await logOf(site, id), ['paid 100', 'paid 100', 'paid 100']);
      const keys = site.sent('between').map((sent) => sent.key);
      assert.deepEqual([keys[0], keys.length, new Set([firstKey, ...keys]).size], [key, 2, 3]);
    },
  }),

  scenario('a half-signed approval needs one more person, and not the first again', {
    async before(site) {
      const run = await pause(site, 'pay_gated', 'approval', 'half', 900);
      const signer = await newApprover(site, 'Zoë Half');
      const key = await unsentKey(site, run.id);
      const { id: approvalId } = await approve(withKey(site, signer), run.id);
      keepRun(site, run);
      return { id: run.id, approvalId, key, signer };
    },
    async after(site, { id, approvalId, key, signer }) {
      for (const again of [signer, await newApprover(site, 'Zoë Half')])
        await assert.rejects(approve(withKey(site, again), id), /ALREADY_DECIDED/);
      assert.equal((await site.api.decide(approvalId, 'approve')).status, 'approved');
      assert.deepEqual([await logOf(site, id), site.sent('half')], [['paid 900'], [{ amount: 900, key }]]);
    },
  }),

  scenario('an edited approval pays the edited sum when its second person signs', {
    async before(site) {
      const run = await pause(site, 'edits', 'approval', 'edited', 900);
      const editor = withKey(site, await newApprover(site, 'Editor'));
      const key = await unsentKey(site, run.id);
      await approve(editor, run.id, { args: { account: 'edited', amount: 700 } });
      keepRun(site, run);
      return { id: run.id, key };
    },
    async after(site, { id, key }) {
      await approve(site, id, { revision: 2 });
      await answer(site, id, 'yes');
      assert.deepEqual(
        [await logOf(site, id), site.sent('edited')],
        [['paid 700', 700, 'yes'], [{ amount: 700, key }]],
      );
    },
  }),

  scenario('an edited payment that was paid is replayed with its edit', {
    async before(site) {
      const { id } = await pause(site, 'edits', 'approval', 'edited-paid');
      await approve(site, id, { args: { account: 'edited-paid', amount: 70 } });
      keepRun(site, await waiting(site, id, 'input'));
      return id;
    },
    async after(site, id) {
      await answer(site, id, 'yes');
      assert.deepEqual([await logOf(site, id), site.sent('edited-paid')], [['paid 70', 70, 'yes'], []]);
    },
  }),

  scenario('an edited payment in backoff is sent again as it was edited', {
    async before(site) {
      site.manners.set('edited-down', 'fails');
      const { id } = await pause(site, 'pay_gated', 'approval', 'edited-down');
      await approve(site, id, { args: { account: 'edited-down', amount: 70 } });
      await waiting(site, id, 'retry');
      return { id, sent: site.sent('edited-down') };
    },
    async after(site, { id, sent }) {
      assert.deepEqual([await logOf(site, id), site.sent('edited-down')], [['paid 70'], sent]);
    },
  }),

  scenario('a tool with an approval and no effect is sent once when approved', {
    async before(site) {
      const { id } = await pause(site, 'pay_undeclared', 'approval', 'undeclared');
      const key = await unsentKey(site, id);
      const { id: approvalId } = await site.api.pendingApproval(id);
      return { id, approvalId, key };
    },
    async after(site, { id, approvalId, key }) {
      await site.api.decide(approvalId, 'approve');
      assert.deepEqual([await logOf(site, id), site.sent('undeclared')], [['paid 100'], [{ amount: 100, key }]]);
    },
  }),

  scenario('a tool with an approval and no effect that a crash cut off waits for a person', {
    async before(site) {
      site.manners.set('undeclared-cut', 'hangs');
      const { id } = await pause(site, 'pay_undeclared', 'approval', 'undeclared-cut');
      const callId = await unsentKey(site, id);
      await approve(site, id);
      await until(() => site.sent('undeclared-cut').length);
      return { id, callId };
    },
    async after(site, { id, callId }) {
      await waiting(site, id, 'effect');
      await site.api.post(`/v1/effects/${callId}/resolution`, { happened: true, result: 'found' });
      assert.deepEqual([await logOf(site, id), site.sent('undeclared-cut')], [['found'], []]);
    },
  }),
];
