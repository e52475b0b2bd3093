import { EventEmitter, once } from 'node:events';
import { describe, expect, test } from '@jest/globals';
import { appended, END, reduced, Send, START, StateGraph, z } from 'holdpoint';
import { fail, fields, withNodes } from './logging-graph.ts';

type Builder = ReturnType<typeof withNodes>;

/** Adds the edges of paths such as `START a b END`. */
function along(graph: Builder, ...paths: string[]) {
  for (const path of paths) {
    const names = path.replace('START', START).replace('END', END).split(' ');
    names.slice(1).forEach((to, at) => graph.addEdge(names[at]!, to));
  }
  return graph;
}

const logOf = async (graph: Builder) => (await graph.compile().invoke()).log.join(' ');

describe('the steps of a round', () => {
  test('run at once, read the same state, and merge by name whichever ends first', async () => {
    const events = new EventEmitter();
    const graph = withNodes()
      .addNode('b', () => {
        events.emit('b');
        return { log: ['b'], count: 1 };
      })
      .addNode('a', async (state) => {
        await once(events, 'b');
        return { log: [`a${state.count}`] };
      });
    expect(await logOf(along(graph, 'START b END', 'START a END'))).toBe('a0 b');
  });

  test('may not both set a field that has no reducer', async () => {
    const graph = withNodes()
      .addNode('a', () => ({ count: 1 }))
      .addNode('b', () => ({ count: 1 }));
    await expect(logOf(along(graph, 'START a END', 'START b END'))).rejects.toMatchObject({
      code: 'CONFLICTING_UPDATES',
      message: expect.stringContaining('Nodes "a" and "b" both set "count"'),
    });
  });

  test("each route on their own update, and never on a sibling's", async () => {
    const graph = withNodes('a', 'b')
      .addNode('report', (seen: string[]) => ({ log: [`saw:${seen.join()}`] }))
      .addConditionalEdges('b', ({ log }) => new Send('report', log), ['report']);
    expect(await logOf(along(graph, 'START a END', 'START b', 'report END'))).toBe('a b saw:b');
  });
});

describe('branches that meet', () => {
  const uneven = () => along(withNodes('a', 'b1', 'b2', 'meet'), 'START a', 'START b1 b2', 'meet END');

  test('by plain edges run the node once in each round that one fires', async () => {
    expect(await logOf(along(uneven(), 'a meet', 'b1 meet', 'b2 meet'))).toBe('a b1 b2 meet meet');
  });

  test('by a join run it once, after the slowest', async () => {
    expect(await logOf(uneven().addEdge(['a', 'b2'], 'meet'))).toBe('a b1 b2 meet');
  });

  test('by a join and a plain edge in the same round run it once', async () => {
    expect(await logOf(along(uneven(), 'b2 meet').addEdge(['a', 'b2'], 'meet'))).toBe('a b1 b2 meet');
  });

  test('wait for every source again once the join has fired', async () => {
    const again = (nodes: string[]) =>
      uneven()
        .addEdge(['a', 'b2'], 'meet')
        .addConditionalEdges('meet', ({ log }) => (log.length < 5 ? nodes : []));
    expect(await logOf(again(['a']))).toBe('a b1 b2 meet a');
    expect(await logOf(again(['a', 'b1']))).toBe('a b1 b2 meet a b1 b2 meet');
  });

  test('do not count a source that took its error route', async () => {
    const graph = withNodes('a', 'mend', 'meet').addNode('b', fail, { onError: 'mend' }).addEdge(['a', 'b'], 'meet');
    expect(await logOf(along(graph, 'START a', 'START b', 'mend END', 'meet END'))).toBe('a mend');
  });
});

describe('Sends', () => {
  const fanOut = (inputs: unknown[]) =>
    along(
      withNodes('sum', 'z').addNode('each', (input: unknown) => ({ log: [JSON.stringify(input)] })),
      'START z END',
      'each sum END',
    ).addConditionalEdges(START, () => inputs.map((input) => new Send('each', input)), ['each']);

  test('each get their own input, merge after named nodes in their order, and lead on once', async () => {
    expect(await logOf(fanOut([2, null, { n: 1 }, 2]))).toBe('z 2 null {"n":1} 2 sum');
  });

  test('may fill a round of 1,000 steps, and no more', async () => {
    expect((await fanOut(Array(999).fill(0)).compile().invoke()).log).toHaveLength(1001);
    await expect(logOf(fanOut(Array(1000).fill(0)))).rejects.toMatchObject({ code: 'FAN_OUT_LIMIT' });
  });
});

describe('a graph as a node', () => {
  const total = reduced(z.number().default(0), (sum, more) => sum + more);
  const inner = new StateGraph({ ...fields, total, draft: z.string().default('') })
    .addNode('one', ({ count }) => ({ log: ['one'], total: 1, count: count + 1, draft: 'private' }))
    .addNode('two', ({ count, draft }) => ({ log: [draft], total: 2, count: count + 1 }))
    .addEdge(START, 'one')
    .addEdge('one', 'two')
    .addEdge('two', END)
    .compile();

  test('reads the shared fields, adds only what it wrote, keeps the rest to itself, and takes one round', async () => {
    const outer = new StateGraph({ ...fields, total }).addNode('inner', inner).addEdge(START, 'inner');
    const graph = outer.addEdge('inner', END).compile({ rounds: 1 });
    const state = await graph.invoke({ log: ['in'], total: 10, count: 5 });
    expect(state).toEqual({ log: ['in', 'one', 'private'], total: 13, count: 7 });
  });

  test('can be sent its own input', async () => {
    const echo = new StateGraph({ word: z.string(), log: appended(z.string()) })
      .addNode('say', ({ word }) => ({ log: [word] }))
      .addEdge(START, 'say')
      .addEdge('say', END)
      .compile();
    const graph = along(withNodes().addNode('echo', echo), 'echo END');
    graph.addConditionalEdges(START, () => ['x', 'y'].map((word) => new Send('echo', { word })));
    expect(await logOf(graph)).toBe('x y');
  });

  test('passes its error to the error route of its node', async () => {
    const failing = along(withNodes('one').addNode('two', fail), 'START one two END').compile();
    const graph = withNodes('mend').addNode('inner', failing, { onError: 'mend' });
    expect(await logOf(along(graph, 'START inner END', 'mend END'))).toBe('mend');
  });

  test('is refused where it merges a field that the outer graph would overwrite with the last piece', () => {
    const outer = new StateGraph({ total: z.number() });
    expect(() => outer.addNode('inner', inner)).toThrow(/Node "inner" merges "total"/);
  });
});
