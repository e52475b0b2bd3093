import { beforeAll, expect, test } from '@jest/globals';
import { defineAgent, HoldpointError } from 'holdpoint';
import { testKit } from 'holdpoint/testing';
import {
  answerTo,
  buildHoldpoint,
  runLangGraph,
  sampleGraphs,
  type Ending,
  type GraphSpec,
} from '../support/random-graphs.ts';

const specs = sampleGraphs(Number(process.env.GRAPHS ?? 200), Number(process.env.SEED ?? 1));
const expected = new Map<GraphSpec, Ending>();

beforeAll(async () => {
  for (const spec of specs) expected.set(spec, await runLangGraph(spec));
}, specs.length * 500);

async function invoke(spec: GraphSpec) {
  const executions: string[] = [];
  try {
    const state = await buildHoldpoint(spec, executions).invoke({}, { answer: answerTo });
    return { state, executions: executions.toSorted() };
  } catch (error) {
    if (error instanceof HoldpointError) return { error: error.code };
    throw error;
  }
}

async function runWithPauses(spec: GraphSpec) {
  const executions: string[] = [];
  const run = await testKit(defineAgent({ name: 'random', graph: buildHoldpoint(spec, executions) })).run();
  // The last question first, since the order of answers must not matter.
  for (let question; (question = run.interrupts.at(-1));) await run.resume(answerTo(question.value), question);
  return run.error ? { error: run.error.code } : { state: run.output, executions: executions.toSorted() };
}

test.each([
  ['by invoke', invoke],
  ['with real pauses', runWithPauses],
])('random graphs that are run %s end as on LangGraph, after the same node executions', async (_how, run) => {
  for (const spec of specs) expect({ spec, ending: await run(spec) }).toEqual({ spec, ending: expected.get(spec) });
});

test('the sample really loops, joins, sends, jumps, asks and conflicts', () => {
  const finished = [...expected].flatMap(([spec, ending]) => {
    if ('error' in ending) return [];
    const timesRun = (name: string) => ending.executions.filter((line) => line.startsWith(`${name} `)).length;
    return [{ joins: spec.joins, ran: spec.nodes.filter(({ name }) => timesRun(name) > 0), timesRun }];
  });
  const counts = [
    finished.filter(({ ran, timesRun }) => ran.some(({ name }) => timesRun(name) > 3)),
    finished.filter(({ joins, timesRun }) => joins.some(({ target }) => timesRun(target) > 1)),
    finished.filter(({ ran }) => ran.some(({ route }) => route.some(({ sends }) => sends > 1))),
    finished.filter(({ ran }) => ran.some(({ jumps }) => jumps.length > 0)),
    finished.filter(({ ran }) => ran.some(({ questions }) => questions > 1)),
    [...expected.values()].filter((ending) => 'error' in ending),
  ].map((graphs) => graphs.length);
  expect(Math.min(...counts)).toBeGreaterThan(specs.length / 20);
});
