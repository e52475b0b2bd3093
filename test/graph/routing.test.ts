import { describe, expect, test } from '@jest/globals';
import { Command, END, Send, START, StateGraph, z } from 'holdpoint';
import { fail, withNodes } from './logging-graph.ts';

function routed(route: () => unknown, targets?: string[] | Record<string, string>) {
  return withNodes('a', 'b')
    .addConditionalEdges(START, route as () => string, targets)
    .addEdge('a', END)
    .addEdge('b', END)
    .compile();
}

describe('a conditional edge', () => {
  test.each<[string, Parameters<typeof routed>, string[]]>([
    ['one node of a list', [() => 'b', ['a', 'b']], ['b']],
    ['a label of a map', [() => 'yes', { yes: 'a', no: 'b' }], ['a']],
    ['several nodes', [() => ['b', 'a', 'b'], ['a', 'b']], ['a', 'b']],
    ['any node when it lists none, after an await', [async () => 'a'], ['a']],
    ['END', [() => END], []],
    ['nothing', [() => []], []],
  ])('may choose %s', async (_what, given, log) => {
    expect((await routed(...given).invoke()).log).toEqual(log);
  });

  test.each<[string, Parameters<typeof routed>, string]>([
    ['an unknown label', [() => 'constructor', { yes: 'a', no: 'b' }], '"constructor", not one of "yes", "no"'],
    ['undefined', [() => {}, ['a', 'b']], 'returned undefined'],
    ['an unknown node', [() => 'c'], '"c", which does not exist'],
    ['a Send to a node that it does not list', [() => new Send('c', 1), ['a', 'b']], 'a Send to "c"'],
    ['a Send that JSON cannot hold', [() => new Send('a', { at: new Date() })], 'input.at is a Date'],
  ])('fails the run when it returns %s', async (_what, given, message) => {
    const error = { code: 'INVALID_ROUTE', message: expect.stringContaining(message) };
    await expect(routed(...given).invoke()).rejects.toMatchObject(error);
  });
});

describe('a loop', () => {
  const countTo = (last: number, rounds?: number) =>
    withNodes()
      .addNode('count', ({ count }) => ({ count: count + 1 }))
      .addEdge(START, 'count')
      .addConditionalEdges('count', ({ count }) => (count < last ? 'count' : END), ['count', END])
      .compile({ rounds });

  test('may take 25 rounds by default, and not one more', async () => {
    expect((await countTo(25).invoke()).count).toBe(25);
    await expect(countTo(26).invoke()).rejects.toMatchObject({ code: 'ROUND_LIMIT' });
  });

  test("takes its limit from the graph, unless the caller's overrides it", async () => {
    await expect(countTo(4, 3).invoke()).rejects.toThrow('limit of 3 rounds');
    expect((await countTo(4, 3).invoke({}, { rounds: 4 })).count).toBe(4);
  });

  test('streams each step with its update and the state after it', async () => {
    const steps: unknown[] = [];
    for await (const step of countTo(2).stream({ log: ['in'] })) steps.push(step);
    expect(steps).toEqual([
      { node: 'count', round: 1, update: { count: 1 }, state: { count: 1, log: ['in'] } },
      { node: 'count', round: 2, update: { count: 2 }, state: { count: 2, log: ['in'] } },
    ]);
  });
});

describe('a Command', () => {
  const jumping = (goto: string) =>
    withNodes('always', 'target')
      .addNode('jump', () => new Command({ update: { count: 1 }, goto }), { ends: ['target'] })
      .addEdge(START, 'jump')
      .addEdge('jump', 'always')
      .addEdge(['always', 'target'], END)
      .compile();

  test('updates the state, and jumps as well as following the edges', async () => {
    expect(await jumping('target').invoke()).toEqual({ count: 1, log: ['always', 'target'] });
  });

  test('fails the run when it jumps to no node', async () => {
    await expect(jumping('tagret').invoke()).rejects.toThrow('Did you mean "target"?');
  });
});

describe('an error route', () => {
  const guarded = (risky: () => unknown, route: () => string = () => 'next') =>
    withNodes('next')
      .addNode('risky', risky as () => undefined, { onError: 'mend' })
      .addNode('mend', (_state, { error }) => ({ log: [`${error?.node} ${error?.code} ${error?.message}`] }))
      .addEdge(START, 'risky')
      .addConditionalEdges('risky', route, ['next'])
      .addEdge('next', END)
      .addEdge('mend', END)
      .compile();

  test("is taken in place of the node's edges, and is told the cause", async () => {
    expect((await guarded(fail).invoke()).log).toEqual(['risky NODE_FAILED Node "risky" threw: Out of ink.']);
    expect((await guarded(() => {}).invoke()).log).toEqual(['next']);
  });

  test('does not hide an invalid update, or a route that throws', async () => {
    await expect(guarded(() => ({ count: 'x' })).invoke()).rejects.toMatchObject({ code: 'INVALID_UPDATE' });
    await expect(guarded(() => {}, fail).invoke()).rejects.toThrow('Out of ink.');
  });
});

describe('an interrupt in memory', () => {
  const asking = new StateGraph({ said: z.unknown() })
    .addNode('ask', async (_state, ctx) => ({ said: [ctx.userId ?? null, await ctx.interrupt('Go?').catch(String)] }))
    .addEdge(START, 'ask')
    .addEdge('ask', END)
    .compile();

  test('is answered by the caller, who also lends the rest of ctx', async () => {
    const options = { answer: (value: unknown, node: string) => [node, value], context: { userId: 'ada' } };
    expect((await asking.invoke({}, options)).said).toEqual(['ada', ['ask', 'Go?']]);
  });

  test('fails the run when nobody answers, even if the node catches that', async () => {
    await expect(asking.invoke()).rejects.toMatchObject({ code: 'UNANSWERED_INTERRUPT' });
  });
});
