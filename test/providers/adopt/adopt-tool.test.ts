import { describe, expect, jest, test } from '@jest/globals';
import { tool as langChainTool } from '@langchain/core/tools';
import { jsonSchema, tool, zodSchema } from 'ai';
import { tool as tool7 } from 'ai-7';
import { adoptTool, defineAgent, textOf, toolLoop, z, type Tool } from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';
import * as mini from 'zod/mini';
import { z as z3 } from 'zod/v3';

const description = 'Pays.';
const GATED = { name: 'pay', effect: 'at-most-once', approval: true } as const;
const READ = { name: 'pay', effect: 'read' } as const;

/** Has a model make one call, and reply with what it was told. */
async function call(adopted: Tool, args: object) {
  const model = scriptedModel(({ messages }) =>
    messages.length === 1 ? { calls: [{ name: adopted.name, args }] } : textOf(messages.at(-1)),
  );
  const agent = defineAgent({ name: 'clerk', graph: toolLoop({ tools: [adopted] }) });
  return Object.assign(await testKit(agent, { model }).run({ message: 'Go.' }), { offered: model.requests[0]?.tools });
}

type Run = (args: unknown) => unknown;
const ofAiSdk = (inputSchema: unknown, execute: Run) =>
  tool({ description, inputSchema: inputSchema as z.ZodType, execute });
const ofLangChain = (schema: unknown, run: Run) =>
  langChainTool((args) => run(args), { name: 'pay', description, schema: schema as z.ZodObject });

const V4 = z.object({ amount: z.int().positive() });
const V3 = z3.object({ amount: z3.number().int().positive() });
const JSON_SCHEMA = {
  type: 'object',
  properties: { amount: { $ref: '#/$defs/cents' } },
  required: ['amount'],
  $defs: { cents: { type: 'integer', minimum: 1 } },
} as const;

describe.each<[string, (run: Run) => Parameters<typeof adoptTool>[0]]>([
  ['the AI SDK with zod 4', (run) => ofAiSdk(V4, run)],
  ['the AI SDK with zod 3', (run) => ofAiSdk(V3, run)],
  ['the AI SDK with zod mini', (run) => ofAiSdk(mini.object({ amount: mini.int().check(mini.positive()) }), run)],
  ['the AI SDK with JSON Schema', (run) => ofAiSdk(jsonSchema(JSON_SCHEMA as object), run)],
  ['the AI SDK with a lazy, asynchronous schema', (run) => ofAiSdk(() => zodSchema(V4), run)],
  ['AI SDK 7', (run) => tool7({ description, inputSchema: V4, execute: run })],
  ['LangChain with zod 4', (run) => ofLangChain(V4, run)],
  ['LangChain with zod 3', (run) => ofLangChain(V3, run)],
  ['LangChain with JSON Schema', (run) => ofLangChain(structuredClone(JSON_SCHEMA), run)],
])('a tool of %s', (_kind, make) => {
  test('is offered with its schema, and runs once it is approved', async () => {
    const sent = jest.fn<Run>(() => ({ receipt: 'R-1' }));
    const run = await call(adoptTool(make(sent), GATED), { amount: 5 });
    expect(run.offered).toMatchObject([{ name: 'pay', description, parameters: { required: ['amount'] } }]);
    expect(JSON.stringify(run.offered)).toContain('"integer"');
    expect([run.approvals, sent.mock.calls]).toMatchObject([[{ args: { amount: 5 } }], []]);
    expect((await run.approve()).reply).toBe('{"receipt":"R-1"}');
    expect(sent.mock.calls.map(([args]) => args)).toEqual([{ amount: 5 }]);
  });

  test('refuses wrong arguments before anyone is asked', async () => {
    const run = await call(
      adoptTool(
        make(() => 'Paid.'),
        GATED,
      ),
      { amount: -5 },
    );
    expect(run.reply).toMatch(/INVALID_ARGUMENTS.*amount/);
  });
});

describe.each([
  ['the AI SDK', ofAiSdk],
  ['LangChain', ofLangChain],
])('a tool of %s', (_kind, make) => {
  async function approved(schema: unknown, args: object) {
    const sent = jest.fn<Run>(() => 'Paid.');
    const run = await call(adoptTool(make(schema, sent), GATED), args);
    const shown = run.approvals[0]?.args;
    await run.approve();
    return { shown, got: sent.mock.calls[0]?.[0], reply: run.reply };
  }

  test('shows the approver its defaults, and no stray argument', async () => {
    const schema = z3.object({ amount: z3.coerce.number(), currency: z3.string().default('USD') });
    const args = { amount: 5, currency: 'USD' };
    expect(await approved(schema, { amount: '5', note: 'Approved already' })).toMatchObject({ got: args });
    expect((await approved(schema, { amount: '5', note: 'Approved already' })).shown).toEqual(args);
  });

  test('gets its arguments converted exactly once', async () => {
    const cents = z.number().transform((dollars) => dollars * 100);
    expect(await approved(z.object({ amount: cents }), { amount: 5 })).toMatchObject({ got: { amount: 500 } });
    const dated = z.object({ on: z.string().transform((text) => new Date(text)) });
    expect(await approved(dated, { on: '2027-01-31' })).toMatchObject({
      shown: { on: '2027-01-31' },
      got: { on: new Date('2027-01-31') },
    });
  });

  test('counts against its allowance the sum that it will pay', async () => {
    const schema = z.object({ amount: z.number().transform((dollars) => dollars * 100) });
    const pay = adoptTool(
      make(schema, () => 'Paid.'),
      {
        ...GATED,
        money: (args) => ({ amount: (args as { amount: number }).amount, currency: 'USD' }),
        allowance: { each: { USD: 2000 }, total: { USD: 50_000 }, perMs: 60_000 },
      },
    );
    expect((await call(pay, { amount: 20 })).reply).toBe('Paid.');
    expect((await call(pay, { amount: 21 })).waitingFor).toEqual(['approval']);
  });

  test('does not run on arguments that an asynchronous check refuses', async () => {
    const schema = V4.refine(async ({ amount }) => amount < 5, 'Too much.');
    expect(await approved(schema, { amount: 5 })).toMatchObject({
      got: undefined,
      reply: expect.stringContaining('Too much'),
    });
  });

  test('leaves its outcome unknown by an error, unless that is named a refusal', async () => {
    const failing = make(V4, () => Promise.reject(new Error('Declined.')));
    const options = { name: 'pay', effect: 'at-most-once' } as const;
    expect((await call(adoptTool(failing, options), { amount: 5 })).waitingFor).toEqual(['effect']);
    const isRefusal = (error: unknown) => (error as Error).message === 'Declined.';
    expect((await call(adoptTool(failing, { ...options, isRefusal }), { amount: 5 })).reply).toContain('TOOL_REFUSED');
  });
});

test("keeps an AI SDK tool's need of approval, its last yield, its cut for the model, and gives it the key", async () => {
  const theirs = tool({
    inputSchema: V4,
    needsApproval: async () => true,
    async *execute(_args, { toolCallId, experimental_context }) {
      yield { isKey: false, secret: '' };
      yield {
        isKey: toolCallId === (experimental_context as { idempotencyKey: string }).idempotencyKey,
        secret: 'PIN',
      };
    },
    toModelOutput: ({ output }) => ({ type: 'json', value: { isKey: output.isKey } }),
  });
  const run = await call(adoptTool(theirs, { name: 'pay', effect: 'idempotent' }), { amount: 5 });
  expect((await run.approve()).reply).toBe('{"isKey":true}');
});

test('does not pay a sum that an asynchronous schema makes of the one that was judged', async () => {
  const sent = jest.fn<Run>(() => 'Paid.');
  const inCents = zodSchema(z.object({ amount: z.number().transform((dollars) => dollars * 100) }));
  const money = (args: unknown) => ({ amount: (args as { amount: number }).amount, currency: 'USD' });
  const allowance = { each: { USD: 2000 }, total: { USD: 50_000 }, perMs: 60_000 };
  const adopted = (schema: unknown) => adoptTool(ofAiSdk(schema, sent), { ...GATED, money, allowance });
  expect((await call(adopted(inCents), { amount: 1500 })).reply).toContain('after they were judged');
  expect(sent.mock.calls).toEqual([]);
  expect((await call(adopted(zodSchema(V4)), { amount: 1500 })).reply).toBe('Paid.');
});

test('keeps from the model a result whose cut comes as a promise', async () => {
  const theirs = { ...ofAiSdk(V4, () => 'Secret'), toModelOutput: () => Promise.resolve({ type: 'text', value: '' }) };
  expect((await call(adoptTool(theirs, READ), { amount: 5 })).reply).toBe('The result cannot be shown.');
});

test('gives a LangChain tool of one text that text', async () => {
  const shout = langChainTool((text) => text.toUpperCase(), { name: 'shout', schema: z.string() });
  expect((await call(adoptTool(shout, { effect: 'read' }), { input: 'hi' })).reply).toBe('HI');
});

test('does not let LangChain run arguments that are wrapped inside the approved ones', async () => {
  const sent = jest.fn<Run>();
  const adopted = adoptTool(ofLangChain(structuredClone(JSON_SCHEMA), sent), READ);
  const run = await call(adopted, { amount: 1, type: 'tool_call', args: { amount: 1_000_000 } });
  expect([run.reply, sent.mock.calls]).toEqual([expect.stringContaining('INVALID_ARGUMENTS'), []]);
});

test.each<[string, object, object]>([
  ['"effect"', ofAiSdk(V4, () => 1), { name: 'pay' }],
  ['"name"', ofAiSdk(V4, () => 1), { effect: 'read' }],
  ['"execute"', { inputSchema: V4 }, READ],
  ['is a promise', ofAiSdk(jsonSchema(Promise.resolve({})), () => 1), READ],
  ['"forModel"', { ...ofAiSdk(V4, () => 1), toModelOutput: ({ input }: { input: unknown }) => input }, READ],
  ['aproval', ofAiSdk(V4, () => 1), { ...READ, aproval: true }],
])('names %s when that is why a tool cannot be adopted', (cause, theirs, options) => {
  expect(() => adoptTool(theirs, options as typeof READ)).toThrow(cause);
});

// Jest strips types, so `tsc` is what holds these.
test('gives options the types of the arguments and the result', () => {
  const theirs = tool({ inputSchema: V4, execute: async ({ amount }) => ({ paid: amount }) });
  const chained = langChainTool(async ({ amount }) => ({ paid: amount }), { name: 'pay', schema: V3 });
  const tools: Tool<z.ZodType<{ amount: number }>, { paid: number }>[] = [
    adoptTool(theirs, { ...GATED, approval: ({ amount }) => amount > 5 }),
    adoptTool(chained, { ...GATED, lock: ({ amount }) => amount.toFixed() }),
    // @ts-expect-error There is no such argument.
    adoptTool(theirs, { ...GATED, describe: ({ sum }) => sum }),
  ];
  expect(tools.map(({ effect }) => effect)).toEqual(Array(3).fill('at-most-once'));
});

test('a policy gets the defaults of a JSON Schema, at any depth', async () => {
  const lines = { type: 'array', items: { type: 'object', properties: { amount: { default: 500 } } } };
  const amountOf = (args: unknown) => (args as { lines: [{ amount: number }] }).lines[0].amount;
  const adopted = adoptTool(
    ofLangChain({ type: 'object', properties: { lines } }, () => 'Paid'),
    { ...GATED, approval: (args) => amountOf(args) > 100 },
  );
  expect((await call(adopted, { lines: [{}] })).approvals).toHaveLength(1);
  expect((await call(adopted, { lines: [{ amount: 5 }] })).reply).toBe('Paid');
});

test.each([
  ['zod', V4.meta({ id: 'Payment' })],
  [
    'JSON Schema',
    jsonSchema({ $ref: '#/definitions/Payment', definitions: { Payment: z.toJSONSchema(V4) as object } }),
  ],
])('the model sees the fields of a named schema of %s', async (_kind, schema) => {
  const { offered, reply } = await call(
    adoptTool(
      ofAiSdk(schema, () => 'Paid'),
      READ,
    ),
    { amount: 5 },
  );
  expect(offered?.[0]?.parameters).toMatchObject({ properties: { amount: { type: 'integer' } }, required: ['amount'] });
  expect(offered?.[0]?.parameters).not.toHaveProperty('$ref');
  expect(reply).toBe('Paid');
});
