import { expect, test } from '@jest/globals';
import { END, START, StateGraph, z } from 'holdpoint';
import { withNodes } from './logging-graph.ts';

const review = () => withNodes('review', 'refund').addEdge(START, 'review').addEdge('refund', END);
const whole = () => review().addEdge('review', 'refund');
const misspelt = 'routes to "refnud", which does not exist. Did you mean "refund"?';

test.each<[string, () => { compile(): unknown }, string]>([
  ['an unknown target of an edge', () => review().addEdge('review', 'refnud'), `Node "review" ${misspelt}`],
  ['an unknown target of a route', () => review().addConditionalEdges('review', () => END, ['refnud']), misspelt],
  ['an unknown target of a label', () => review().addConditionalEdges('review', () => 'y', { y: 'refnud' }), misspelt],
  ['an unknown target of a jump', () => whole().addNode('jump', () => {}, { ends: ['refnud'] }), misspelt],
  ['an unknown error route', () => whole().addNode('risky', () => {}, { onError: 'refnud' }), misspelt],
  ['an unknown source', () => whole().addEdge(['review', 'Refund'], END), 'leaves "Refund", which does not exist'],
  ['an edge back to START', () => whole().addEdge('refund', START), 'routes to "__start__"'],
  ['an edge from nothing', () => whole().addEdge([], 'refund'), 'has no source'],
  ['an unreachable node', () => review().addEdge('review', END), 'Node "refund" is unreachable'],
  ['a join that waits for its own target', () => review().addEdge(['review', 'refund'], 'refund'), 'unreachable'],
  ['a dead end', () => withNodes('review').addEdge(START, 'review'), 'Node "review" is a dead end'],
  ['no entry', () => withNodes('review').addEdge('review', END), 'no entry'],
  ['a name used twice', () => withNodes('review', 'review'), '"review" is added twice'],
  ['a reserved name', () => withNodes(END), 'cannot name a node'],
  ['an empty name', () => withNodes(''), 'cannot name a node'],
  ['a graph that was not compiled', () => whole().addNode('inner', whole() as never), 'or a compiled graph'],
  ['a route that is no function', () => whole().addConditionalEdges('review', ['refund'] as never), 'a function'],
  ['a value in place of a schema', () => new StateGraph({ count: 0 as never }), '"count" must be a zod schema'],
  ['a field named as a built-in', () => new StateGraph({ constructor: z.string() }), '"constructor" cannot name'],
])('%s is refused by name', (_what, build, message) => {
  const refusal = expect.objectContaining({ code: 'INVALID_GRAPH', message: expect.stringContaining(message) });
  expect(() => build().compile()).toThrow(refusal);
});

test.each([0, 1.5, Number.NaN])('a round limit of %d is refused', (rounds) => {
  expect(() => whole().compile({ rounds })).toThrow(/"rounds" must be/);
});

test('every fault of the wiring is reported at once', () => {
  expect(() => review().compile()).toThrow(/"review" is a dead end.*\n.*"refund" is unreachable/);
});

test('a compiled graph does not change with its builder', async () => {
  const builder = whole();
  const graph = builder.compile();
  builder.addEdge('refund', 'review').addEdge(['review', 'refund'], 'review');
  expect((await graph.invoke()).log).toEqual(['review', 'refund']);
});

const drawn = withNodes('a', 'end')
  .addNode('inner', whole().compile(), { ends: ['end'], onError: 'a' })
  .addEdge(START, 'a')
  .addConditionalEdges('a', () => 'say "go"', { 'say "go"': 'inner' })
  .addEdge(['a', 'end'], END)
  .compile();

test('a graph exports as JSON, with its nested graphs', () => {
  expect(JSON.parse(JSON.stringify(drawn))).toEqual({
    nodes: [
      { name: START },
      { name: 'a' },
      { name: 'end' },
      { name: 'inner', graph: whole().compile().toJSON() },
      { name: END },
    ],
    edges: [
      { from: START, to: 'a', kind: 'edge' },
      { from: 'a', to: 'inner', kind: 'conditional', label: 'say "go"' },
      { from: 'inner', to: 'end', kind: 'command' },
      { from: 'inner', to: 'a', kind: 'error' },
      { from: 'a', to: END, kind: 'join' },
      { from: 'end', to: END, kind: 'join' },
    ],
  });
});

test('a graph exports as Mermaid, where names and labels stay text', () => {
  expect(drawn.toMermaid().split('\n  ')).toEqual([
    'flowchart TD',
    'n0(["start"])',
    'n1["a"]',
    'n2["end"]',
    'n3[["inner"]]',
    'n4(["end"])',
    'n0 --> n1',
    'n1 -.->|"say #34;go#34;"| n3',
    'n3 -.-> n2',
    'n3 -.->|"error"| n1',
    'n1 ==> n4',
    'n2 ==> n4',
  ]);
});
