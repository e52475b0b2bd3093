import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { testKit } from 'holdpoint/testing';
import { latch, lineAgent } from '../support/small-agents.ts';

test("runs' next steps begin in the order of the runs, whichever step ended first", async () => {
  const overtaken = latch();
  const seen: string[] = [];
  const agent = lineAgent('racer', {
    async first({ n }) {
      if (n === 1) await overtaken.passed.then(() => nextTurn());
      else overtaken.open();
      seen.push(`first ${n}`);
    },
    second: ({ n }) => void seen.push(`second ${n}`),
  });
  const starter = lineAgent('starter', {
    async start(_state, ctx) {
      for (const n of [1, 2]) await ctx.startRun({ agent: 'racer', input: { n } });
    },
  });
  await testKit([starter, agent]).run();
  expect(seen).toEqual(['first 2', 'first 1', 'second 1', 'second 2']);
});
