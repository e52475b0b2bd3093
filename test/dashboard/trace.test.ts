import { describe, expect, test } from '@jest/globals';
import type { CallView, StepView } from '../../api/types.ts';
import { passesInside, pathOf, type Edge, type Pass } from '../../dashboard/trace/path.ts';
import { axisOf, type Stretch } from '../../dashboard/trace/stretches.ts';
import { nestedIn, traceOf } from '../../dashboard/trace/trace.ts';
import { END, START } from '../../graph/routing.ts';

const NOW = 1000;
const ERROR = { code: 'NODE_ERROR', message: 'No.' };
const at = (ms: number) => new Date(ms).toISOString();
const told = (stretches: Stretch[]) => stretches.map(({ phase, from, to }) => `${phase} ${from}-${to}`).join(', ');

function step(node: string, round: number, more: Partial<StepView> = {}) {
  const times = { createdAt: at(0), startedAt: at(10), finishedAt: at(100) };
  return {
    id: node,
    node,
    round,
    status: 'succeeded',
    error: null,
    next: null,
    calls: [],
    pauses: [],
    earlierTries: [],
    ...times,
    ...more,
  } as StepView;
}

function call(name: string, from: number, to: number | null, more: Partial<CallView> = {}) {
  const times = { createdAt: at(from), startedAt: null, finishedAt: to === null ? null : at(to) };
  const status = to === null ? 'pending' : 'succeeded';
  return {
    id: name,
    name,
    kind: 'tool',
    scope: '',
    key: null,
    status,
    error: null,
    approvalId: null,
    ...times,
    ...more,
  } as CallView;
}

const nested = (name: string, key: string, from: number, to: number | null, more: Partial<CallView> = {}) =>
  call(name, from, to, { kind: 'node', key, result: { next: [] }, ...more });
const visitOf = (more: Partial<StepView>) => traceOf([step('a', 1, more)], NOW)[0]!;

describe('time', () => {
  test('is waiting while no worker has the step, also in the calls that span it', () => {
    const { stretches, parts } = visitOf({ pauses: [{ from: at(30), to: at(80) }], calls: [call('look', 20, 90)] });
    expect(told(stretches)).toBe('queue 0-10, work 10-30, wait 30-80, work 80-100');
    expect(told(parts[0]!.stretches)).toBe('work 20-30, wait 30-80, work 80-90');
  });

  test('goes on until now in a step that still waits', () => {
    const { stretches } = visitOf({ status: 'waiting', finishedAt: null, pauses: [{ from: at(30), to: null }] });
    expect(told(stretches)).toBe('queue 0-10, work 10-30, wait 30-1000');
  });

  test('is read from the calls of a step that recorded no pauses', () => {
    const { stretches } = visitOf({ calls: [call('pay', 20, 90, { approvalId: 'x', startedAt: at(70) })] });
    expect(told(stretches)).toBe('queue 0-10, work 10-20, wait 20-70, work 70-100');
  });

  test('is work beside a wait that lost its race', () => {
    expect(told(visitOf({ calls: [call('sleep', 20, null, { kind: 'sleep' })] }).stretches)).toBe(
      'queue 0-10, work 10-100',
    );
  });

  test('between a failure and its retry belongs to nothing, and the failure stays', () => {
    const failed = { startedAt: at(10), finishedAt: at(30), retriedAt: at(900), retriedBy: 'person:ann' };
    const { mark, failures, earlierTries, stretches, parts } = visitOf({
      earlierTries: [{ ...failed, status: 'failed', error: ERROR, failedCalls: [], pauses: [] }],
      startedAt: at(910),
      finishedAt: at(950),
      calls: [call('look', 20, 940)],
    });
    expect([mark, failures, earlierTries[0]!.mark]).toEqual(['succeeded', 1, 'failed']);
    expect(told(earlierTries[0]!.stretches)).toBe('queue 0-10, work 10-30');
    expect(told(stretches)).toBe('queue 900-910, work 910-950');
    expect(told(parts[0]!.stretches)).toBe('work 20-30, queue 900-910, work 910-940');
  });

  test('in which nothing works takes at most a third of the axis', () => {
    const axis = axisOf(
      [
        { phase: 'work', from: 0, to: 99 },
        { phase: 'wait', from: 99, to: 1e9 },
      ],
      [],
    );
    expect(axis.get(99)).toBeCloseTo(2 / 3);
  });
});

describe('a nested graph', () => {
  test('has its own times and calls, and names the node that failed', () => {
    const inner = [
      nested('first', '1.0', 10, 40),
      call('look', 20, 30, { scope: '1.0/' }),
      nested('second', '2.0', 40, null, { error: ERROR }),
      nested('beside', '2.1', 40, null),
    ];
    const visits = nestedIn(visitOf({ status: 'failed', calls: inner }));
    expect(
      visits.map(({ node, round, mark, parts, stretches }) => [node, round, mark, parts.length, told(stretches)]),
    ).toEqual([
      ['first', 1, 'succeeded', 1, 'work 10-40'],
      ['second', 2, 'failed', 0, 'work 40-100'],
      ['beside', 2, 'cancelled', 0, 'work 40-100'],
    ]);
  });

  test('shows the calls of a node that has yet to be stored', () => {
    const { parts } = visitOf({
      status: 'running',
      finishedAt: null,
      calls: [call('look', 20, 30, { scope: '1.0/3.1/' })],
    });
    expect(parts).toMatchObject([{ call: { name: 'look' } }]);
  });

  test('has a path of its own', () => {
    const passes = [
      { visits: [visitOf({ calls: [nested('x', '1.0', 10, 40)] })], isFromStart: true, hasArrived: true },
    ];
    const { taken } = pathOf(
      { nodes: [], edges: edgesOf(`${START} x edge`, `x ${END} edge`) },
      passesInside('a', passes),
    );
    expect(taken.size).toBe(2);
  });
});

function edgesOf(...edges: string[]) {
  return edges.map((text) => text.split(' ')).map(([from, to, kind = 'conditional']) => ({ from, to, kind }) as Edge);
}

function walk(edges: string[], steps: StepView[], more: Partial<Pass> = {}) {
  const pass = { visits: traceOf(steps, NOW), isFromStart: true, hasArrived: true, ...more };
  const { nodes, taken } = pathOf({ nodes: [], edges: edgesOf(...edges) }, [pass]);
  return { nodes, taken: [...taken].map(({ from, to }) => `${from} ${to}`) };
}

describe('the path', () => {
  test.each([0, 1, 2])('shows a fan-out as failed when branch %i of three has', (failed) => {
    const steps = [0, 1, 2].map((index) =>
      step('a', 1, { id: `${index}`, status: index === failed ? 'failed' : 'succeeded' }),
    );
    expect(walk([], steps).nodes.get('a')).toMatchObject({
      mark: 'failed',
      count: 3,
      failures: 1,
      visit: { id: `${failed}` },
    });
  });

  test('takes a loop only if it went round, and its way out only once it has left', () => {
    const edges = ['a a', `a ${END}`];
    expect(walk(edges, [step('a', 1)]).taken).toEqual([`a ${END}`]);
    expect(walk(edges, [step('a', 1), step('a', 2)]).taken).toEqual(['a a', `a ${END}`]);
    expect(walk(edges, [step('a', 1), step('a', 2)], { hasArrived: false }).taken).toEqual(['a a']);
  });

  test('ends a short branch while a long one goes on, and takes no edge that only a sibling chose', () => {
    const steps = [step('a', 1, { next: [] }), step('b', 1, { next: ['c'] }), step('c', 2)];
    expect(walk(['a c', `a ${END}`, 'b c', `b ${END}`, `c ${END} edge`], steps).taken).toEqual([
      `a ${END}`,
      'b c',
      `c ${END}`,
    ]);
  });

  test('leaves a node that failed by its error route alone', () => {
    const steps = [step('a', 1, { error: ERROR, next: ['b'] }), step('b', 2)];
    const { nodes, taken } = walk([`a ${END} edge`, 'a b error'], steps);
    expect([nodes.get('a')?.mark, taken]).toEqual(['caught', ['a b']]);
  });

  test('takes a join from sources of different rounds', () => {
    const steps = [step('a', 1), step('b', 2), step('c', 3)];
    expect(walk(['a c join', 'b c join'], steps).taken).toEqual(['a c', 'b c']);
    expect(walk(['a c join', 'b c join'], steps.slice(0, 2), { hasArrived: false }).taken).toEqual([]);
  });

  test('of a fork does not come from the start', () => {
    const { nodes, taken } = walk([`${START} a`], [step('a', 1)], { isFromStart: false });
    expect([nodes.has(START), taken]).toEqual([false, []]);
  });
});
