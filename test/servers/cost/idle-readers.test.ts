import { expect, jest, test } from '@jest/globals';
import { followRun } from '../../support/events.ts';
import { newGate, oneNodeAgent } from '../../support/one-node-agent.ts';
import { useStack } from '../../support/stack.ts';
import { statementsDuring } from '../../support/statements.ts';
import { newStorage } from '../../support/storage.ts';
import { until } from '../../support/until.ts';

const RUNS = 20;
const gate = newGate();
const shared = {
  config: { agents: [oneNodeAgent('slow', () => gate.pass())] },
  env: { HOLDPOINT_LEASE_MS: '3000', HOLDPOINT_CONCURRENCY: String(RUNS) },
  storage: await newStorage(),
};
const api = useStack({ ...shared, part: 'api' });
const worker = useStack({ ...shared, part: 'worker' });

const count = (sent: string[], pattern: RegExp) => sent.filter((text) => pattern.test(text)).length;
const duringChecks = (checks: number) =>
  statementsDuring((sent) => until(() => count(sent, /AS mark/) >= checks, `${checks} checks`, 15_000));

test('idle readers share one check, which makes up for lost messages', async () => {
  const { key } = await api.post<{ key: string }>('/v1/keys', { name: 'reader', role: 'admin' });
  const headers = { authorization: `Bearer ${key}` };
  const runs = await Promise.all(Array.from({ length: RUNS }, () => api.submit({ agent: 'slow' })));
  await until(() => gate.arrivals === RUNS);
  const streams: Awaited<ReturnType<typeof followRun>>[] = [];
  const waits: Promise<{ status: number }>[] = [];
  for (const { id, threadId } of runs) {
    for (let reader = 0; reader < 5; reader++) streams.push(await followRun({ url: api.url, key }, id));
    waits.push(api.send('GET', `/v1/runs/${id}?wait=50`, undefined, headers));
    waits.push(api.send('GET', `/langgraph/threads/${threadId}/runs/${id}/join`, undefined, headers));
  }
  await duringChecks(3);

  const idle = await duringChecks(3);
  expect(count(idle, /AS interrupts/)).toBe(0);
  expect(count(idle, /FROM api_keys/)).toBeLessThanOrEqual(3);

  jest.spyOn(worker.runtime.signals, 'publish').mockImplementation(() => {});
  gate.open();
  for (const stream of streams) await stream.hears('end');
  expect((await Promise.all(waits)).filter(({ status }) => status !== 200)).toEqual([]);
});
