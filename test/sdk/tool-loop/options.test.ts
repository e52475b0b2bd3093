import { expect, test } from '@jest/globals';
import { defineAgent, textOf, toolLoop } from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';
import type { ToolLoopOptions } from '../../../sdk/tool-loop/options.ts';
import { aTool } from '../../engine/one-node.ts';

const LONG = `start ${'😀'.repeat(300_000)} end`;

async function play(run: () => unknown, options: ToolLoopOptions = {}) {
  const model = scriptedModel([{ calls: [{ name: 'read', args: { amount: 1 } }] }, 'Done.']);
  const agent = defineAgent({ name: 'chat', graph: toolLoop({ tools: [aTool('read', { run })], ...options }) });
  const { calls } = await testKit(agent, { model }).run({ message: 'Read.' });
  return { calls, requests: model.requests, told: textOf(model.requests[1]?.messages.at(-1)) };
}

test.each([
  [undefined, 40_000],
  [1001, 1001],
])('with a limit of %s, the model gets a marked excerpt of a long result, and the record all', async (given, limit) => {
  const { calls, told } = await play(() => LONG, { maxResultLength: given });
  expect(told).toMatch(/^start (😀)+\n\[.*excerpt.* of 600010 characters.*\]\n(😀)+ end$/u);
  expect(Math.abs(told.length - limit)).toBeLessThan(100);
  expect(calls.some(({ result }) => result === LONG)).toBe(true);
});

test('a long error is cut too', async () => {
  const { told } = await play(() => Promise.reject(new Error(LONG)));
  expect(told.length).toBeLessThan(41_000);
  expect(told).toMatch(/"outage":true}}$/);
});

test('only the first turn must call a tool, so that the model can reply', async () => {
  const { requests } = await play(() => 1, { toolChoice: 'required', reasoningEffort: 'low' });
  expect(requests.map(({ toolChoice, reasoningEffort }) => [toolChoice, reasoningEffort])).toEqual([
    ['required', 'low'],
    [undefined, 'low'],
  ]);
});
