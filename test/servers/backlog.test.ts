import { afterEach, expect, test } from '@jest/globals';
import { v7 as uuid } from 'uuid';
import { BACKLOG_WINDOW } from '../../runtime/queue/backlog.ts';
import { insertRuns, type NewRun } from '../../runtime/runs/insert-run.ts';
import { newGate } from '../support/one-node-agent.ts';
import { latch, lineAgent, times } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const gate = newGate();
const begun: string[] = [];
const agent = lineAgent('work', {
  async work(_state, { runId }) {
    begun.push(runId);
    await gate.pass();
  },
});
const stack = useStack({
  config: { agents: [agent] },
  env: { HOLDPOINT_CONCURRENCY: '1', HOLDPOINT_LEASE_MS: '600000' },
});
afterEach(() => gate.open());

test('groups of runs that are stored at the same moment fill a window each, and later runs wait', async () => {
  const blocker = await stack.submit({ agent: 'work' });
  await until(() => gate.arrivals === 1);
  const { db, queues, writer } = stack.runtime;
  const { tenant, requestedBy, traceparent } = await db.run.findUniqueOrThrow({ where: { id: blocker.id } });
  const like = { tenant, requestedBy, traceparent, agent: 'work', version: 1, userId: null };
  const newRun = () => ({ ...like, id: uuid(), input: {}, hits: [], metadata: {} }) as NewRun;

  const runs: NewRun[] = [];
  const bothStored = latch();
  await times(2, () =>
    writer.transaction('run.submit', async (write) => {
      const group = Array.from({ length: BACKLOG_WINDOW + 5 }, newRun);
      await insertRuns(write, group);
      if (runs.push(...group) > group.length) bothStored.open();
      await bothStored.passed;
    }),
  );
  const later = await stack.submit({ agent: 'work' });
  expect(later.waitingFor).toEqual([{ kind: 'slot' }]);
  expect(await queues.depth({ agent: 'work', version: 1 })).toMatchObject({ waiting: 2 * BACKLOG_WINDOW });

  gate.open();
  await until(() => begun.length >= runs.length + 2, 'every run to begin', 120_000);
  expect(begun.toSorted()).toEqual([blocker, ...runs, later].map(({ id }) => id).toSorted());
}, 180_000);
