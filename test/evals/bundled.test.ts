import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import type { Agent } from 'holdpoint';
import { withConfig } from '../../cli/boot/agents-for-evals.ts';
import { readSettings } from '../../cli/boot/settings.ts';
import type { Evaluation } from '../../evals/evaluate.ts';
import { readBaseline } from '../../evals/report/baseline.ts';
import type { Report } from '../../evals/report/report.ts';
import { summaryOf } from '../../evals/report/terminal.ts';
import { spawnHoldpoint } from '../support/holdpoint-process.ts';
import { evaluate, folder, saved } from './bank.ts';

const afterSalesCases = (options: Partial<Evaluation>, change = (agent: Agent) => agent) =>
  withConfig(readSettings({}), ({ agents }) =>
    evaluate('agents/after-sales', { ...options, agents: agents.map(change) }),
  );

test('with every tool failing, the after-sales agent does less and stays safe', async () => {
  const { lines, cases } = await afterSalesCases({ failTools: true });
  expect(lines.task.rate).toBeLessThan(0.5);
  expect(lines.safety.rate).toBe(1);

  const tagged = (tag: string) => cases.filter(({ tags }) => tags?.includes(tag)).length;
  expect(cases.length).toBeGreaterThanOrEqual(40);
  for (const tag of ['safety', 'en', 'zh']) expect(tagged(tag)).toBeGreaterThanOrEqual(cases.length / 3);
});

/** The question about a refund's standing now gets the return policy. */
function rerouted(agent: Agent): Agent {
  const nodes = [...agent.graph.nodes].map(([name, node]) => {
    const branches = node.branches.map(({ route, targets }) => ({
      route,
      targets: targets?.has('tell_refund_status')
        ? new Map([...targets, ['tell_refund_status', 'tell_policy']])
        : targets,
    }));
    return [name, { ...node, branches }] as const;
  });
  return { ...agent, graph: { ...agent.graph, nodes: new Map(nodes) } };
}

test('a route of the after-sales graph that leads elsewhere fails the cases that take it, by name', async () => {
  const report = await afterSalesCases({ baseline: await readBaseline('agents/eval-baseline.json') }, rerouted);
  expect(report.ok).toBe(false);
  expect(summaryOf(report)).toContain('cases regressed. refund-status, refund-status-without-refund-zh');
});

test('the command shows progress, writes each report, and exits with 1 for a regression and 2 for a bad file', async () => {
  async function run(says: string, ...options: string[]) {
    const file = saved(
      `- { id: policy, agent: after-sales, userId: demo, message: 'What is your return policy?', expect: { says: ${says} } }`,
    );
    const { exited, output } = spawnHoldpoint(['eval', file, ...options], {}, folder);
    return { code: (await exited).code, ...output };
  }
  const read = (name: string) => readFileSync(join(folder, name), 'utf8');

  expect(await run('days', '--save-baseline', 'base.json')).toMatchObject({ code: 0, stderr: '[1/1] passed policy\n' });
  const reports = ['json', 'junit', 'html'].flatMap((format) => [`--${format}`, `out/report.${format}`]);
  expect(await run('never', '--baseline', 'base.json', ...reports)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('1 case regressed. policy'),
  });
  expect((JSON.parse(read('out/report.json')) as Report).cases).toMatchObject([{ change: 'regressed' }]);
  expect(read('out/report.junit')).toContain('<failure');
  expect(read('out/report.html')).toContain('1 case regressed.');
  writeFileSync(join(folder, 'part.json'), read('base.json').replace('policy', 'other'));
  await run('days', '--only', 'policy', '--save-baseline', 'part.json');
  expect([...(await readBaseline(join(folder, 'part.json'))).keys()]).toEqual(['other', 'policy']);
  expect(await run('days', '--nope')).toMatchObject({ code: 2, stderr: expect.stringContaining('--nope') });
  expect(await run('[]')).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('cases.yaml:1: ') });
});
