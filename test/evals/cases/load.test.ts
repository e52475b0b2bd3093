import { expect, test } from '@jest/globals';
import { defineAgent, defineTool, toolLoop, z } from 'holdpoint';
import { loadCases } from '../../../evals/cases/load.ts';
import { selectCases } from '../../../evals/evaluate.ts';
import { saved, teller } from '../bank.ts';

const load = (content: string | Buffer, name?: string) => loadCases([saved(content, name)], [teller]);

const TEXT = '退款 ¥20, שלום 🙂';
const FILES = {
  'cases.yaml': `\n- id: one\n  message: ${TEXT}\n\n  expect: { status: succeeded }\n`,
  'cases.jsonl': `\n{"id":"one","message":"${TEXT}","expect":{"status":"succeeded"}}\n \n`,
};

test.each<[string, (text: string) => string | Buffer]>([
  ['a byte-order mark and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['CR alone', (text) => text.replaceAll('\n', '\r')],
  ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['no last line break', (text) => text.trimEnd()],
])('reads a file saved with %s, and keeps its lines', async (_how, save) => {
  for (const [name, text] of Object.entries(FILES))
    expect(await load(save(text), name)).toMatchObject([{ id: 'one', line: 2, turns: [{ message: TEXT }] }]);
});

const HEAD = '- id: one\n  message: Hi\n';

test.each([
  [`${HEAD}  expct: { status: failed }`, ':3: expct: There is no such field. Did you mean "expect"?'],
  [`${HEAD}  never:\n    calls:\n      - pay\n      - pai`, ':6: never.calls: No agent has a tool "pai".'],
  [`${HEAD}  never: { nodes: modle }`, ':3: never.nodes: Agent "teller" has no node "modle".'],
  [`${HEAD}  never: { calls: { tool: pay, args: { amout: 1 } } }`, 'Tool "pay" has no argument "amout".'],
  [`${HEAD}  never: { effects: balance }`, ':3: never.effects: Tool "balance" has no effect.'],
  [`${HEAD}  expect: { reply: { $matches: '(' } }`, ':3: expect.reply.$matches: Expected a regular expression.'],
  [`${HEAD}  never: { says: x }\n  tools: { pay: real }`, ':4: tools.pay: A tool with an effect or an approval never'],
  [`${HEAD}  never: { says: x }\n${HEAD}  never: { says: x }`, ':4: The id "one" is also used at'],
  [`${HEAD}  never:\n    says: order #12`, ':4: YAML drops everything from " #" on.'],
  [`${HEAD}  expect: { reply: 007 }`, ':3: YAML reads 007 as the number 7.'],
  [`${HEAD}\tnever: { says: x }`, ':3: This is not valid YAML.'],
  [`${HEAD}\tnever: { says: x }`, 'Indent with spaces, not tabs.'],
  ['- id: one\n  message: Refund: order 7', 'put text that has ": " in quotes.'],
  ['- id：一\n  message：退款', ':1: A field needs ": " after its name'],
  ['- id: one\n  input: Hi', ':2: input: Expected fields of the state. What a user says goes in "message".'],
  [`${HEAD}  expect:`, ':3: expect: Expected fields, out of: path,'],
  ['- id: one\n  turns: [cancel: teler]\n  never: { says: x }', ':2: turns.cancel: There is no agent "teler".'],
  [HEAD, ':1: The case asserts nothing.'],
  ['# Nothing yet\n', ':1: The file has no cases.'],
])('refuses %j, and names the line', async (text, error) => {
  await expect(load(text)).rejects.toThrow(error);
});

test('names each bad line of JSON Lines, and the line of a legacy encoding', async () => {
  await expect(load('\r\n{"id":\r\n\r\n{"id":"a"}', 'cases.jsonl')).rejects.toThrow(
    /:2: This line is not JSON.*\n.*:4: /,
  );
  await expect(load(Buffer.from('- id: one\n  message: café', 'latin1'))).rejects.toThrow(
    ':2: This line is not UTF-8.',
  );
});

test.each(['1830000000000000123', '-1830000000000000123', '1.830000000000000123e18', '0x19657a8b9c0d1e2f'])(
  'refuses the number %s in YAML, which would be read as another',
  async (number) => {
    await expect(load(`${HEAD}  expect: { reply: ${number} }`)).rejects.toThrow(/:3: .*send it as text/);
  },
);

test('refuses such a number in JSON Lines, and takes one that means what it says', async () => {
  const line = (number: string) => `\n{"id":"a","message":"Hi","expect":{"reply":${number}}}`;
  await expect(load(line('1830000000000000123'), 'cases.jsonl')).rejects.toThrow(/:2: The number .*send it as text/);
  expect(await load(line('1.5e300'), 'cases.jsonl')).toHaveLength(1);
  expect(await load(`${HEAD}  expect: { reply: 1e21 }`)).toHaveLength(1);
});

test('refuses a line of JSON whose second "never" would hide the first', async () => {
  const line = '{"id":"a","message":"Hi","never":{"effects":"pay"},"never":{"says":"x"}}';
  await expect(load(`\n${line}`, 'cases.jsonl')).rejects.toThrow(':2: A field is given twice');
});

test('fills in defaults, selects by id or tag, and refuses a name that selects nothing', async () => {
  const cases = await load(`
defaults: { tags: all, userId: ada }
cases:
  - { id: one, message: Hi, never: { says: x } }
  - { id: two, message: Hi, never: { says: x }, tags: safety, userId: bob }`);
  expect(cases).toMatchObject([{ userId: 'ada' }, { userId: 'bob', tags: ['all', 'safety'] }]);
  expect(selectCases(cases, ['safety'])).toMatchObject([{ id: 'two' }]);
  expect(() => selectCases(cases, ['one', 'safty'])).toThrow('Did you mean "safety"?');
});

test.each([
  ['{ to: { ciy: Oslo } }', 'ciy'],
  ['{ to: { $not: { ciy: Oslo } } }', 'ciy'],
  ['{ items: [{ skew: A }] }', 'skew'],
  ['{ items: { $contains: { skew: A } } }', 'skew'],
  ['{ items: { $contains: [{ skew: A }] } }', 'skew'],
  ['{ to: { city: Oslo }, items: [{ sku: A }], extra: { any: 1 } }', undefined],
])('holds the nested names in %s against the schema', async (args, misspelt) => {
  const input = z.object({
    to: z.object({ city: z.string() }).nullable(),
    items: z.array(z.object({ sku: z.string() })).default([]),
    extra: z.looseObject({}),
  });
  const tools = [defineTool({ name: 'ship', description: '', input, run: () => null })];
  const file = saved(`${HEAD}  never: { calls: { tool: ship, args: ${args} } }`);
  const loading = loadCases([file], [defineAgent({ name: 'shipper', graph: toolLoop({ tools }) })]);
  await (misspelt
    ? expect(loading).rejects.toThrow(`no argument "${misspelt}"`)
    : expect(loading).resolves.toHaveLength(1));
});

test.each([
  ['{ amount: "> 100" }', 'integer'],
  ['{ amount: { above: 100 } }', 'integer'],
  ['{ amount: [20, 30] }', 'integer'],
  ['{ urgent: yes }', 'boolean or null'],
  ['{ by: Air }', '"air" or "sea"'],
  ['{ stops: oslo }', 'array'],
  ['{ stops: { $contains: olso } }', '"oslo" or "rome"'],
  ['20', 'object'],
  ['{ amount: "-20", urgent: true, by: air, stops: { $contains: [oslo] }, note: 7 }', undefined],
  ['{ amount: { $above: 1 }, urgent: null, by: { $equals: rail }, note: { $contains: [a, b] } }', undefined],
])('a "never" with the arguments %s must be able to match', async (args, holds) => {
  const input = z.object({
    amount: z.int().positive(),
    urgent: z.boolean().nullable(),
    by: z.enum(['air', 'sea']),
    stops: z.array(z.enum(['oslo', 'rome'])),
    note: z.string(),
  });
  const tools = [defineTool({ name: 'ship', description: '', input, run: () => null })];
  const agents = [defineAgent({ name: 'shipper', graph: toolLoop({ tools }) })];
  const loading = (check: string) =>
    loadCases([saved(`${HEAD}  ${check}: { calls: [{ tool: ship, args: ${args} }] }`)], agents);
  await expect(loading('expect')).resolves.toHaveLength(1);
  await (holds
    ? expect(loading('never')).rejects.toThrow(`This could never match. The schema has ${holds} here.`)
    : expect(loading('never')).resolves.toHaveLength(1));
});
