// For each kind of write, a story that needs it and says how it must end. `arm` sets the trap at the telling moment.
import { expect } from '@jest/globals';
import type { RunView } from '../../../api/types.ts';
import type { WriteName } from '../../../runtime/db/crash-points.ts';
import type { ShopAnswer } from '../../support/shop.ts';
import { until } from '../../support/until.ts';
import type { Trap } from './member.ts';
import { type Site, WAIT_MS } from './site.ts';

export type Scenario = (site: Site, arm: () => Trap) => Promise<void>;

const allRuns = ({ ask }: Site) => ask((api) => api.list<RunView>('/v1/runs'));

const refund =
  (armed: 'before submitting' | 'before approving'): Scenario =>
  async (site, arm) => {
    const before = await allRuns(site);
    if (armed === 'before submitting') arm();
    const { id, payments } = await site.submit('refund');
    await site.waiting(id, 'approval');
    expect(payments()).toBe(0);
    if (armed === 'before approving') arm();
    await site.approve(id);

    expect(await site.ended(id)).toMatchObject({ status: 'succeeded', output: { outcome: 'refunded' } });
    expect(payments()).toBe(1);
    expect(await site.ask((api) => api.approvals(id))).toHaveLength(1);
    expect(await allRuns(site)).toHaveLength(before.length + 1);
  };

const plain =
  (agent: string, log?: string[]): Scenario =>
  async (site, arm) => {
    arm();
    await site.expectDone((await site.submit(agent)).id, log);
  };

const FAN_OUT = ['left', 'right', 'join'];

/** Leaves a run parked on an effect whose outcome is unknown. `resolve` says that it happened. */
async function unknownOutcome(site: Site, agent: string) {
  site.shop.hooks.afterRefund = () => 'drop';
  const run = await site.submit(agent);
  const effectId = await site.waitId(run.id, 'effect');
  return { ...run, resolve: () => site.post(`/v1/effects/${effectId}/resolution`, { happened: true }) };
}

const cancelWhilePaying: Scenario = async (site, arm) => {
  const release = site.hold('afterRefund');
  const { id, payments } = await site.submit('pay-then-ask');
  await until(payments, 'the payment', WAIT_MS);
  arm();
  await site.post(`/v1/runs/${id}/cancel`);
  release();
  expect(await site.ended(id)).toMatchObject({ status: 'cancelled', effects: [{ status: 'succeeded' }] });
  expect(payments()).toBe(1);
};

const loseVersion =
  (armed: 'as it goes' | 'as it returns'): Scenario =>
  async (site, arm) => {
    const { front } = site;
    const { id } = await site.submit('ask');
    await site.waiting(id, 'input');
    await front.kill();
    front.env.VERSIONS = '2';
    const trap = armed === 'as it goes' ? arm() : undefined;
    await site.answer(id);
    await site.waiting(id, 'version');
    if (trap) await until(trap.hasSprung);
    await front.kill();
    front.env.VERSIONS = '1';
    if (armed === 'as it returns') arm();
    await site.expectDone(id);
  };

const recoverStep: Scenario = async (site, arm) => {
  const release = site.hold('afterRefund');
  const { id, payments } = await site.submit('pay');
  await until(payments, 'the payment', WAIT_MS);
  await site.front.kill();
  release();
  arm();
  await site.expectDone(id);
  expect(payments()).toBe(1);
};

const parcel =
  (armed: 'before submitting' | 'before sending'): Scenario =>
  async (site, arm) => {
    if (armed === 'before submitting') arm();
    const { id, orderId: key } = await site.submit('parcel');
    await site.waiting(id, 'event');
    if (armed === 'before sending') arm();
    await site.ask((api) => api.post('/v1/events', { name: 'parcel', key }, { 'idempotency-key': key }));
    await site.expectDone(id);
  };

/** The allowance has room for the one payment, so a sum that was reserved twice would leave the run asking. */
const payAndUndo =
  (armed: 'before submitting' | 'before cancelling'): Scenario =>
  async (site, arm) => {
    if (armed === 'before submitting') arm();
    const { id, payments } = await site.submit('allowed-then-ask');
    await site.waiting(id, 'input');
    if (armed === 'before cancelling') arm();
    await site.post(`/v1/runs/${id}/cancel`);
    expect(await site.ended(id)).toMatchObject({ status: 'cancelled', undo: { status: 'done' } });
    expect(payments()).toBe(2);
  };

const awaitChild =
  (armed: 'before submitting' | 'before it ends'): Scenario =>
  async (site, arm) => {
    if (armed === 'before submitting') arm();
    const { id } = await site.submit('parent');
    const childId = await site.waitId(id, 'run');
    await site.waiting(childId, 'input');
    if (armed === 'before it ends') arm();
    await site.post(`/v1/runs/${childId}/cancel`);
    await site.expectDone(id);
  };

const cancelParent: Scenario = async (site, arm) => {
  const { id } = await site.submit('parent');
  const childId = await site.waitId(id, 'run');
  arm();
  await site.post(`/v1/runs/${id}/cancel`);
  expect((await site.ended(childId)).status).toBe('cancelled');
};

/** More stories for a write, in which what must follow it is left to the sweeper or to a replay. */
export const SEQUELS: [WriteName, string, Scenario][] = [
  ['run.cancel', 'wakes the run that waits for it', awaitChild('before it ends')],
  ['run.cancel', 'cancels the child that it waits for', cancelParent],
  ['effect.start', 'reserves an allowance once', payAndUndo('before submitting')],
  ['effect.finish', 'undoes an effect once', payAndUndo('before cancelling')],
];

export const SCENARIOS: Record<WriteName, Scenario> = {
  'run.submit': refund('before submitting'),
  async 'run.cancel'(site, arm) {
    const { id, payments, resolve } = await unknownOutcome(site, 'wire');
    arm();
    await site.post(`/v1/runs/${id}/cancel`);
    await resolve();
    expect(await site.ended(id)).toMatchObject({ status: 'cancelled', effects: [{ status: 'succeeded' }] });
    expect(payments()).toBe(1);
  },
  'run.watch': awaitChild('before submitting'),
  async 'run.retry'(site, arm) {
    site.shop.hooks.before = () => ({ status: 500 });
    const { id } = await site.submit('fragile');
    expect(await site.ended(id)).toMatchObject({ status: 'failed' });
    delete site.shop.hooks.before;
    arm();
    await site.post(`/v1/runs/${id}/retry`);
    await site.expectDone(id);
  },
  async 'run.fork'(site, arm) {
    const { id } = await site.submit('fan-out');
    await site.ended(id);
    const steps = await site.ask((api) => api.steps(id));
    const before = await allRuns(site);
    arm();
    await site.post(`/v1/runs/${id}/fork`, { stepId: steps[0]?.id });
    const forks = (await allRuns(site)).filter((run) => !before.some((earlier) => earlier.id === run.id));
    expect(forks).not.toEqual([]);
    for (const fork of forks) await site.expectDone(fork.id, FAN_OUT);
  },
  async 'turn.begin'(site, arm) {
    const threadKey = `thread-${(await allRuns(site)).length}`;
    const first = await site.submit('ask', { threadKey });
    const second = await site.submit('ask', { threadKey });
    arm();
    await site.answer(first.id);
    await site.answer(second.id);
    await site.expectDone(second.id, ['work', 'after', 'work', 'after']);
  },
  'step.claim': refund('before approving'),
  async 'step.commit'(site, arm) {
    const release = site.hold('afterRefund');
    const { id, payments } = await site.submit('pay');
    await until(payments, 'the payment', WAIT_MS);
    arm();
    release();
    await site.expectDone(id);
    expect(payments()).toBe(1);
  },
  'step.finish': plain('fan-out', FAN_OUT),
  async 'step.park'(site, arm) {
    await refund('before submitting')(site, arm);
    // Only a step that is stopped, as by a cancel, is parked straight back into the queue.
    await cancelWhilePaying(site, () => ({ hasSprung: () => true }));
  },
  'step.wake': plain('sleep'),
  async 'step.fail'(site, arm) {
    let breakShop!: () => void;
    const broken = new Promise<ShopAnswer>((answer) => (breakShop = () => answer({ status: 500 })));
    site.shop.hooks.before = ({ route }) => (route === 'GET /visits' ? broken : undefined);
    const { id, payments, resolve } = await unknownOutcome(site, 'wire-beside-fragile');
    arm();
    breakShop();
    await until(async () => (await site.ask((api) => api.read(id))).ending, 'the run to be ending', WAIT_MS);
    await resolve();
    expect(await site.ended(id)).toMatchObject({ status: 'failed', error: { code: 'NODE_FAILED' } });
    expect(payments()).toBe(1);
  },
  'step.close': cancelWhilePaying,
  'step.recover': recoverStep,
  'step.strand': loseVersion('as it goes'),
  'step.rescue': loseVersion('as it returns'),
  'call.admit': refund('before approving'),
  'call.save': refund('before submitting'),
  async 'call.revise'(site, arm) {
    const { id, payments } = await site.submit('worded');
    await site.waiting(id, 'approval');
    await site.front.kill();
    site.front.env.WORDING = id;
    arm();
    await site.approve(id);
    await until(async () => (await site.ask((api) => api.approvals(id))).length === 2, 'a new request', WAIT_MS);
    expect(payments()).toBe(0);
    await site.approve(id);
    await site.expectDone(id);
    expect(await site.ask((api) => api.approvals(id))).toMatchObject([{ status: 'approved' }, { status: 'withdrawn' }]);
    expect(payments()).toBe(1);
  },
  'effect.start': refund('before approving'),
  'effect.finish': refund('before approving'),
  async 'effect.resolve'(site, arm) {
    const { id, payments, resolve } = await unknownOutcome(site, 'wire');
    arm();
    await resolve();
    await site.expectDone(id);
    expect(payments()).toBe(1);
  },
  'approval.decide': refund('before approving'),
  async 'approval.expire'(site, arm) {
    arm();
    const { id, payments } = await site.submit('refund', { reason: 'ignore' });
    expect(await site.ended(id)).toMatchObject({ status: 'succeeded', output: { outcome: 'handed_off' } });
    expect(await site.ask((api) => api.approvals(id))).toMatchObject([{ status: 'expired' }]);
    expect(payments()).toBe(0);
  },
  async 'interrupt.answer'(site, arm) {
    const { id } = await site.submit('ask');
    arm();
    await site.answer(id);
    await site.expectDone(id);
  },
  'event.send': parcel('before sending'),
  'event.watch': parcel('before submitting'),
  'event.take': parcel('before sending'),
  async 'handoff.open'(site, arm) {
    arm();
    const { id } = await site.submit('hand-off');
    await site.expectDone(id);
    const trail = await site.ask((api) => api.audit(id));
    expect(trail.filter(({ action }) => action === 'handoff.opened')).toHaveLength(1);
  },
  async upkeep(site, arm) {
    const release = site.hold('afterRefund');
    const { id, payments } = await site.submit('pay');
    await until(payments, 'the payment', WAIT_MS);
    await until(arm().hasSprung, 'a heartbeat', WAIT_MS);
    release();
    await site.expectDone(id);
    expect(payments()).toBe(1);
  },
};
