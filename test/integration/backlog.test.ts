import { afterEach, expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { BACKLOG_WINDOW } from '../../runtime/queue/backlog.ts';
import { newGate } from '../support/one-node-agent.ts';
import { endUser, JWT_SECRET, personWith } from '../support/people.ts';
import { lineAgent, times } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

let gate = newGate();
let begun: string[] = [];
const agent = lineAgent(
  'work',
  {
    async work({ key }) {
      if (key === 'blocker') await gate.pass();
      else begun.push(key);
    },
  },
  { endUsers: true },
);
const stack = useStack({
  config: { agents: [agent] },
  env: { HOLDPOINT_CONCURRENCY: '1', HOLDPOINT_LEASE_MS: '600000', HOLDPOINT_JWT_SECRET: JWT_SECRET },
});
afterEach(() => gate.open());

const named = (key: string, priority?: number) => ({ agent: 'work', input: { key }, priority });

/** Submissions that overlap do not count each other, so only these have exact places in their backlog. */
const oneByOne = <Value>(count: number, make: () => Promise<Value>) =>
  pLimit(1).map(Array.from({ length: count }), make);

async function occupyTheWorker() {
  [gate, begun] = [newGate(), []];
  await stack.submit(named('blocker'));
  await until(() => gate.arrivals === 1);
}

test('begins the runs of a short backlog by their priority', async () => {
  await occupyTheWorker();
  for (const priority of [-5, -1, 7, 1, 1, 0]) await stack.submit(named(String(priority), priority));
  gate.open();
  await until(() => begun.length === 6);
  expect(begun).toEqual(['7', '1', '1', '0', '-1', '-5']);
});

test("keeps a flood in the database, lets another tenant's run and an urgent one pass, and runs it all", async () => {
  const other = await personWith(stack, 'client', 'other', 'other');
  await occupyTheWorker();
  const submit = () => stack.submit(named('flood', 1));
  const flood = [...(await oneByOne(BACKLOG_WINDOW, submit)), ...(await times(60, submit))];
  const held = flood.filter(({ waitingFor }) => waitingFor.length > 0);
  expect(held.map(({ status, waitingFor }) => [status, waitingFor])).toEqual(
    Array(60).fill(['queued', [{ kind: 'slot' }]]),
  );
  expect(await stack.runtime.queues.depth({ agent: 'work', version: 1 })).toMatchObject({ waiting: BACKLOG_WINDOW });
  expect(await stack.get('/v1/fleet')).toMatchObject({ queues: [{ waiting: flood.length, held: 60, active: 1 }] });
  expect(await stack.get('/metrics')).toMatch(/^holdpoint_steps_held\{agent="work".* 60$/m);
  expect(await stack.get('/queues/api/queues')).toMatchObject({ queues: [{ displayName: 'work@1 (+60 held)' }] });

  expect(await stack.post(`/v1/runs/${held[0]!.id}/cancel`)).toMatchObject({ status: 'cancelled' });
  expect(await stack.submit(named('urgent', 10))).toMatchObject({ priority: 10, waitingFor: [] });
  await oneByOne(20, () => other.submit(named('other')));
  gate.open();

  await until(() => begun.length === flood.length + 20, 'the flood to end', 120_000);
  expect([begun.indexOf('urgent'), begun.indexOf('other')]).toEqual([0, 17]);
  // The other tenant's own backlog waits for the flood's window, and not for the flood.
  expect(begun.lastIndexOf('other')).toBe(BACKLOG_WINDOW + 20);
}, 180_000);

test('moves a run that has long been passed over into the ordinary queue', async () => {
  await occupyTheWorker();
  const { id } = await stack.submit(named('patient', -1));
  await stack.runtime.db.$executeRaw`UPDATE steps SET due_at = now() WHERE run_id = ${id}::uuid`;
  await until(async () => (await stack.runtime.queues.of({ agent: 'work', version: 1 }).getWaitingCount()) === 1);
  await stack.submit(named('later'));
  gate.open();
  await until(() => begun.length === 2);
  expect(begun).toEqual(['patient', 'later']);
});

test('refuses a priority out of range, and any from an end user', async () => {
  expect((await stack.send('POST', '/v1/runs', named('x', 11))).body.detail).toMatch(/priority/);
  const user = await endUser(stack, 'ann');
  expect((await user.send('POST', '/v1/runs', { agent: 'work', message: 'Hi', priority: 1 })).status).toBe(403);
});
