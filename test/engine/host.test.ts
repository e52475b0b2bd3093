/** What only a worker brings about: crashes, forks, guards that say no, and runs that end early. */
import { expect, jest, test } from '@jest/globals';
import { ToolError, type Agent } from 'holdpoint';
import type { Host } from '../../engine/execution.ts';
import type { Platform } from '../../engine/journal.ts';
import { settleEffects } from '../../engine/step/end-run.ts';
import { executeStep } from '../../engine/step/execute-step.ts';
import { UNSUPERVISED } from '../../engine/supervision.ts';
import { InMemoryAllowances } from '../../testing/in-memory/allowances.ts';
import { InMemoryCache } from '../../testing/in-memory/cache.ts';
import { InMemoryGuards } from '../../testing/in-memory/guards.ts';
import { InMemoryJournal } from '../../testing/in-memory/journal.ts';
import { InMemoryUserMemory } from '../../testing/in-memory/user-memory.ts';
import { agentOf, anEffect, aTool, codeOf, down } from './one-node.ts';

const HOUR = 3_600_000;

function stepOf(agent: Agent, overrides: Partial<Host> = {}) {
  const clock = { now: 0 };
  const now = () => clock.now;
  const usage = () => ({ inputTokens: 0, outputTokens: 0, costUsd: 0 });
  const shared = { guards: new InMemoryGuards(now), allowances: new InMemoryAllowances(now) };
  const journal = new InMemoryJournal({ stepId: 'step', ...shared, now, usage });
  const host: Host = {
    agent,
    journal,
    identity: { agent: agent.name, tenant: 'default', userId: null, threadId: 'thread', runId: 'run' },
    parent: null,
    parentThreadId: null,
    isFork: false,
    isEnding: false,
    keySeed: 'run/1/0',
    restoredFrom: null,
    searchesVectors: false,
    isRepeat: true,
    depth: 0,
    supervision: UNSUPERVISED,
    state: {},
    workedMs: 0,
    platform: {} as Platform,
    models: new Map(),
    cache: new InMemoryCache(() => clock.now),
    memoryOf: () => new InMemoryUserMemory(() => clock.now),
    signal: new AbortController().signal,
    ...overrides,
  };
  const execute = () => executeStep(host, { node: 'work', task: null, round: 1 });
  async function approve() {
    const result = await execute();
    for (const { call } of result.kind === 'paused' ? result.asks : []) {
      await journal.save({ ...call, approval: { ...call.approval!, status: 'approved' } });
    }
  }
  return { clock, journal, host, execute, approve };
}

const calling = (tool: ReturnType<typeof aTool>, overrides?: Partial<Host>) =>
  stepOf(
    agentOf((ctx) => ctx.call(tool, { amount: 5 }).catch(codeOf), { tools: [tool] }),
    overrides,
  );
const doneWith = (result: unknown) => ({ kind: 'done', outcome: { updates: [{ result }] } });
const waitingFor = (kind: string) => ({ kind: 'paused', waits: [{ kind }] });

test('an effect whose key cannot be stored is not sent, and the node cannot catch that', async () => {
  const pay = anEffect('pay');
  const { journal, execute } = calling(pay);
  jest.spyOn(journal, 'start').mockImplementation(down);
  await expect(execute()).rejects.toThrow('Connection reset.');
  expect(pay.amounts()).toEqual([]);
});

test.each([
  ['an idempotent effect is sent again with its key', 'idempotent', HOUR, doneWith(5), 2],
  ['an idempotent effect whose key may be forgotten waits', 'idempotent', 13 * HOUR, waitingFor('effect'), 1],
  ['an at-most-once effect is never sent again', 'at-most-once', 0, waitingFor('effect'), 1],
] as const)('after a crash between the send and its record, %s', async (_what, effect, later, result, sends) => {
  const check = jest.fn();
  const pay = anEffect('pay', { effect, check });
  const { clock, journal, execute } = calling(pay);
  pay.sent.mockImplementationOnce(() => void jest.spyOn(journal, 'save').mockImplementationOnce(down));
  await expect(execute()).rejects.toThrow('Connection reset.');

  clock.now += later;
  expect(await execute()).toMatchObject(result);
  expect([pay.keys().length, new Set(pay.keys()).size, check.mock.calls.length]).toEqual([sends, 1, 1]);
});

test('a run that is ending starts no effect', async () => {
  const pay = anEffect('pay');
  const { journal, execute } = calling(pay);
  jest.spyOn(journal, 'start').mockResolvedValue(false);
  expect([await execute(), pay.amounts()]).toMatchObject([{ failure: { code: 'CANCELLED' } }, []]);
});

test('in a fork every effect needs an approval, and a read does not', async () => {
  expect(await calling(anEffect('pay'), { isFork: true }).execute()).toMatchObject(waitingFor('approval'));
  expect(await calling(aTool('read'), { isFork: true }).execute()).toMatchObject(doneWith(5));
});

test('a retry comes no sooner than Retry-After, even if the step wakes early', async () => {
  const read = aTool('read');
  const busy = new ToolError('RATE_LIMITED', 'Slow down.', { transient: true, retryAfterMs: HOUR });
  read.sent.mockImplementationOnce(() => Promise.reject(busy));
  const { clock, execute } = calling(read);
  await execute();
  clock.now = HOUR - 60_000;
  expect(await execute()).toMatchObject(waitingFor('retry'));
  clock.now = HOUR + 60_000;
  expect(await execute()).toMatchObject(doneWith(5));
});

test('an open breaker fails a read, and makes an approved effect wait', async () => {
  const breaker = { failures: 1, cooldownMs: HOUR };
  const [read, pay] = [calling(aTool('read', { breaker })), calling(anEffect('pay', { breaker, approval: true }))];
  for (const { journal } of [read, pay]) {
    jest.spyOn(journal, 'admit').mockResolvedValue({ verdict: 'breaker-open', until: HOUR });
  }
  await pay.approve();
  expect([await read.execute(), await pay.execute()]).toMatchObject([doneWith('BREAKER_OPEN'), waitingFor('retry')]);
});

test('a call that waits for its lock is neither checked nor sent', async () => {
  const check = jest.fn();
  const pay = anEffect('pay', { check, lock: ({ amount }) => `invoice ${amount}` });
  const { journal, execute } = calling(pay);
  const admit = jest.spyOn(journal as Host['journal'], 'admit').mockResolvedValueOnce({ verdict: 'wait' });
  expect([await execute(), check.mock.calls, pay.amounts()]).toMatchObject([waitingFor('slot'), [], []]);
  expect(admit.mock.calls[0]?.[1]).toMatchObject({ name: 'tool:pay', locks: ['invoice 5'] });
  expect(await execute()).toMatchObject(doneWith(5));
});

test('an ending run settles a started effect from its record alone', async () => {
  const pay = anEffect('pay');
  pay.sent.mockImplementationOnce(down);
  const { clock, journal, host, execute } = calling(pay);
  await execute();
  const settling = { node: 'work', keepsApproved: false, givesUp: false };
  expect(await settleEffects(host, settling)).toMatchObject([{ kind: 'retry' }]);
  clock.now += HOUR;
  expect(await settleEffects(host, settling)).toEqual([]);
  expect([...journal.calls.values()]).toMatchObject([{ id: pay.keys()[1], status: 'succeeded', result: 5 }]);
});

test.each([
  ['a spent budget still sends', true, [5]],
  ['a cancel does not send', false, []],
])('%s an effect that was approved', async (_what, keepsApproved, amounts) => {
  const pay = anEffect('pay', { approval: true });
  const { host, approve } = calling(pay);
  await approve();
  await settleEffects(host, { node: 'work', keepsApproved, givesUp: false });
  expect(pay.amounts()).toEqual(amounts);
});
