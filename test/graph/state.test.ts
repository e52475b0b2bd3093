import { describe, expect, test } from '@jest/globals';
import { appended, END, messages, reduced, START, StateGraph, z, type StateOf } from 'holdpoint';
import { applyChanges } from '../../graph/changes.ts';

const fields = {
  count: z.number().default(0),
  note: z.string().optional(),
  anything: z.unknown().optional(),
  order: z.object({ items: z.array(z.string()) }).default({ items: [] }),
  log: appended(z.string()),
  total: reduced(z.number().max(100).default(10), (sum, more) => sum + more),
  tags: reduced(z.array(z.string()), (known, more) => [...new Set([...known, ...more])]),
  messages: messages(),
};

function graphOf(node: (state: StateOf<typeof fields>) => unknown) {
  return new StateGraph(fields)
    .addNode('work', node as () => undefined)
    .addEdge(START, 'work')
    .addEdge('work', END)
    .compile();
}

test('fields start at their defaults, and a node may return nothing', async () => {
  const defaults = { count: 0, order: { items: [] }, log: [], total: 10, messages: [] };
  expect(await graphOf(() => {}).invoke()).toEqual(defaults);
});

test('a plain field is overwritten, and the others merge the input and the update', async () => {
  const graph = graphOf(() => ({ count: 2, log: ['b'], total: 5, tags: ['x', 'y'] }));
  const state = await graph.invoke({ count: 1, note: 'kept', log: ['a'], total: 1, tags: ['y'] });
  expect(state).toMatchObject({ count: 2, note: 'kept', log: ['a', 'b'], total: 16, tags: ['y', 'x'] });
});

test('messages get ids, are replaced in place by id, and can be removed', async () => {
  const graph = graphOf(() => ({
    messages: [
      { role: 'assistant', content: 'new' },
      { id: 'a', role: 'user', content: 'edited' },
      { id: 'b', remove: true },
    ],
  }));
  const state = await graph.invoke({ messages: ['a', 'b', 'c'].map((id) => ({ id, role: 'user', content: id })) });
  expect(state.messages).toEqual([
    { id: 'a', role: 'user', content: 'edited' },
    { id: 'c', role: 'user', content: 'c' },
    { id: expect.stringMatching(/.{36}/), role: 'assistant', content: 'new' },
  ]);
});

describe('a bad update fails, and names the node and the field', () => {
  const loop: Record<string, unknown> = {};
  loop.self = loop;

  test.each<[string, unknown, RegExp]>([
    ['an unknown field', { cuont: 1 }, /"cuont", which is not a state field. Did you mean "count"\?/],
    ['a wrong type', { count: '1' }, /"count" an invalid value .*expected number/],
    ['a wrong type deep down', { order: { items: ['a', 2] } }, /order\.items\.1/],
    ['one item in place of a list', { log: 'a' }, /"log" .*expected array/],
    ['a message of no known role', { messages: [{ role: 'robot' }] }, /messages\.0\.role/],
    ['undefined', { note: undefined }, /"note" to undefined/],
    ['a date', { anything: { at: new Date() } }, /anything\.at is a Date, which JSON cannot hold/],
    ['a map', { anything: new Map() }, /anything is a Map/],
    ['NaN', { anything: [Number.NaN] }, /anything\.0 is NaN/],
    ['a bigint', { anything: 1n }, /anything is a bigint/],
    ['a function', { anything: () => 1 }, /anything is a function/],
    ['a hole in a list', { anything: [undefined] }, /anything\.0 is undefined/],
    ['a cycle', { anything: loop }, /anything refers to itself/],
    ['text in place of an object', 'done', /must give an object/],
    ['a reducer result that breaks the schema', { total: 95 }, /reducer of "total"/],
  ])('%s', async (_what, update, message) => {
    const failing = graphOf(() => update).invoke();
    await expect(failing).rejects.toMatchObject({ code: 'INVALID_UPDATE', message: expect.stringMatching(message) });
    await expect(failing).rejects.toThrow(/node "work"/i);
  });
});

test('bad input is blamed on the input', async () => {
  await expect(graphOf(() => {}).invoke({ count: 'x' as never })).rejects.toThrow(/^The input gives "count"/);
});

test.each<[string, (state: StateOf<typeof fields>) => unknown]>([
  ['a field', (state) => Object.assign(state, { count: 1 })],
  ['a default', (state) => state.order.items.push('a')],
  ['an appended list', (state) => state.log.push('a')],
  ['a message', (state) => (state.messages[0]!.content = 'changed')],
])('changing %s in place throws', async (_what, change) => {
  const input = { log: ['a'], messages: [{ role: 'user' as const, content: 'Hi' }] };
  await expect(graphOf(change).invoke(input)).rejects.toThrow(/read only|not extensible/);
});

test("the caller's own objects are copied, and not frozen", async () => {
  const anything = { items: ['a'] };
  const state = await graphOf(() => {}).invoke({ anything });
  anything.items.push('b');
  expect(state.anything).toEqual({ items: ['a'] });
});

test('NUL, a lone surrogate and a "__proto__" key are kept as data', async () => {
  const text = String.raw`{"__proto__":{"admin":true},"text":"a\u0000\ud800"}`;
  const state = await graphOf(() => ({ anything: JSON.parse(text) })).invoke();
  expect(JSON.stringify(state.anything)).toBe(text);
});

test('a change holds only what was added, and gives the state back without the reducers', () => {
  const { schema } = graphOf(() => {}).shape;
  const state = schema.parseState({ log: ['a'], tags: ['x'], messages: [{ id: '1', role: 'user' }] });
  const written = { log: ['b'], tags: ['x', 'y'], total: 1, messages: [{ id: '2', role: 'user' }] };
  const changes = schema.merge(state, [{ node: 'work', updates: [schema.parseUpdate(written, 'The test')] }]);

  expect(changes).toEqual({
    log: { append: ['b'] },
    tags: { append: ['y'] },
    total: { set: 11 },
    messages: { append: [{ id: '2', role: 'user', content: null }] },
  });
  const next = applyChanges(state, [JSON.parse(JSON.stringify(changes)), { log: { append: ['c'] } }]);
  expect(next).toMatchObject({ log: ['a', 'b', 'c'], tags: ['x', 'y'], total: 11 });
  expect(state.log).toEqual(['a']);
});
