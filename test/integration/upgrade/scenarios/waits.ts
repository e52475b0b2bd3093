import assert from 'node:assert/strict';
import { until } from '../../../support/until.ts';
import { answer, approve, keepRun, logOf, pause, type Scenario, scenario, unsentKey, waiting } from './scenario.ts';

/** The first one restarts the released code, so it comes before any that leaves a call in flight. */
export const waits: Scenario[] = [
  scenario('a run whose version was gone goes on when it is back', {
    async before(site) {
      const { id } = await pause(site, 'versioned', 'approval', 'version');
      const key = await unsentKey(site, id);
      await site.restart({ WITHOUT_FIRST_VERSION: 'true' });
      await approve(site, id);
      await waiting(site, id, 'version');
      return { id, key };
    },
    async after(site, { id, key }) {
      assert.deepEqual([await logOf(site, id), site.sent('version')], [['paid 100'], [{ amount: 100, key }]]);
    },
  }),

  scenario('a node gets each unkeyed value and answer back in its place, and a new question is asked', {
    async before(site) {
      const { id } = await pause(site, 'questions', 'input', '');
      for (const value of ['Ada', 'one', 'two']) await answer(site, id, value);
      const run = await waiting(site, id, 'input');
      keepRun(site, run);
      return { id, question: run.interrupts[0]! };
    },
    async after(site, { id, question }) {
      await site.api.post(`/v1/runs/${id}/resume?wait=30`, { interruptId: question.id, value: 'right' });
      assert.equal(await answer(site, id, 'three'), 'And then?');
      const { values } = question.value as { values: string[] };
      assert.deepEqual(await logOf(site, id), [values, ['Ada', 'one', 'two', 'right'], 'made last', 'three']);
    },
  }),

  scenario("a message on the thread's key answers a question to the user", {
    async before(site) {
      const { id } = await site.api.submit({ agent: 'asks_user', userId: 'ada', threadKey: 'chat', message: 'Hello' });
      keepRun(site, await waiting(site, id, 'input'));
      return id;
    },
    async after(site, id) {
      const run = await site.api.submit({ agent: 'asks_user', userId: 'ada', threadKey: 'chat', message: 'W1001' });
      assert.deepEqual([run.id, await logOf(site, id)], [id, ['W1001']]);
    },
  }),

  scenario('an effect with an unknown outcome takes what a person records, and is not sent again', {
    async before(site) {
      site.manners.set('unknown', 'fails');
      const run = await pause(site, 'pay_once', 'effect', 'unknown');
      keepRun(site, run);
      return { id: run.id, callId: run.waitingFor[0]!.id! };
    },
    async after(site, { id, callId }) {
      await site.api.post(`/v1/effects/${callId}/resolution`, { happened: true, result: 'found' });
      assert.deepEqual([await logOf(site, id), site.sent('unknown')], [['found'], []]);
    },
  }),

  scenario('a timer that ran out meanwhile fires, and a later one still waits', {
    async before(site) {
      const later = await pause(site, 'sleeper', 'timer', 'later', 10_000);
      keepRun(site, later);
      return { id: (await pause(site, 'sleeper', 'timer', 'timer', 30)).id, laterId: later.id };
    },
    async after(site, { id, laterId }) {
      assert.deepEqual([await logOf(site, id), site.sent('timer').length], [['paid 30'], 1]);
      await waiting(site, laterId, 'timer');
      await site.api.post(`/v1/runs/${laterId}/cancel`);
      assert.deepEqual([(await site.api.ended(laterId)).status, site.sent('later')], ['cancelled', []]);
    },
  }),

  scenario('a run that waits for its thread takes its turn', {
    async before(site) {
      const { id: firstId, threadId } = await pause(site, 'pay_gated', 'approval', 'thread', 1);
      const { id } = await site.api.submit({ agent: 'pay_gated', threadId, input: { amount: 2 } });
      keepRun(site, await waiting(site, id, 'thread'));
      return { firstId, id };
    },
    async after(site, { firstId, id }) {
      await approve(site, firstId);
      await approve(site, id);
      assert.deepEqual(await logOf(site, id), ['paid 1', 'paid 2']);
      assert.deepEqual(
        site.sent('thread').map(({ amount }) => amount),
        [1, 2],
      );
    },
  }),

  scenario('a lock still keeps out its old waiter and a new one, and then admits them in order', {
    async before(site) {
      site.manners.set('lock', 'fails');
      const holder = await pause(site, 'pay_locked', 'effect', 'lock', 1);
      const waiter = await pause(site, 'pay_locked', 'slot', 'lock', 2);
      return { callId: holder.waitingFor[0]!.id!, id: waiter.id, key: waiter.waitingFor[0]!.id! };
    },
    async after(site, { callId, id, key }) {
      const newcomer = await pause(site, 'pay_locked', 'slot', 'lock', 3);
      assert.deepEqual(site.sent('lock'), []);
      await site.api.post(`/v1/effects/${callId}/resolution`, { happened: true, result: 'found' });
      assert.deepEqual([await logOf(site, id), await logOf(site, newcomer.id)], [['paid 2'], ['paid 3']]);
      assert.deepEqual([site.sent('lock')[0], site.sent('lock').length], [{ amount: 2, key }, 2]);
    },
  }),

  scenario('an effect that a crash cut off is sent under its key, and frees its slot for the next', {
    async before(site) {
      site.manners.set('cut', 'hangs');
      const { id } = await site.api.submit({ agent: 'pay_limited', input: { account: 'cut' } });
      await until(() => site.sent('cut').length);
      const waiter = await pause(site, 'pay_limited', 'slot', 'slot');
      return { id, sent: site.sent('cut'), waiterId: waiter.id, key: waiter.waitingFor[0]!.id! };
    },
    async after(site, { id, sent, waiterId, key }) {
      assert.deepEqual([await logOf(site, id), site.sent('cut')], [['paid 100'], sent]);
      assert.deepEqual([await logOf(site, waiterId), site.sent('slot')], [['paid 100'], [{ amount: 100, key }]]);
    },
  }),

  scenario('an idempotent effect in backoff is sent again under its key', {
    async before(site) {
      site.manners.set('backoff', 'fails');
      return { id: (await pause(site, 'pay', 'retry', 'backoff')).id, sent: site.sent('backoff') };
    },
    async after(site, { id, sent }) {
      assert.deepEqual([await logOf(site, id), site.sent('backoff')], [['paid 100'], sent]);
    },
  }),

  scenario('a failed run is retried from its failed call, under its key', {
    async before(site) {
      const { id } = await pause(site, 'two_payments', 'approval', 'failed');
      site.manners.set('failed', 'refuses');
      await approve(site, id);
      const run = await site.api.ended(id);
      assert.equal(run.error?.code, 'DECLINED');
      keepRun(site, run);
      return { id, refused: site.sent('failed')[1]! };
    },
    async after(site, { id, refused }) {
      await site.api.post(`/v1/runs/${id}/retry`);
      assert.deepEqual(await logOf(site, id), ['paid 100', 'paid 100', 'paid 100']);
      assert.deepEqual([site.sent('failed')[0], site.sent('failed').length], [refused, 2]);
    },
  }),
];
