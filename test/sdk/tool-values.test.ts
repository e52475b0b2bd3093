import { describe, expect, jest, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import { parametersOf } from '../../sdk/models/json-schema.ts';
import { start } from '../engine/one-node.ts';

const named = { name: 'book', description: '' };

async function call(input: z.ZodType, args: unknown, run: (args: unknown) => unknown = () => 1) {
  const tool = defineTool({ ...named, input, run });
  return start((ctx) => ctx.call(tool, args), { tools: [tool] });
}

describe('a schema that converts its input', () => {
  test('gives each function of the tool the converted arguments, and the approver what was asked', async () => {
    const sent = jest.fn<(args: object) => void>();
    const book = defineTool({
      ...named,
      input: z.object({ on: z.coerce.date(), id: z.coerce.bigint(), cents: z.number().transform((sum) => sum * 100) }),
      approval: ({ on }) =>
        on.getUTCFullYear() > 2026 && { editable: (edit, asked) => edit.on.getTime() > asked.on.getTime() },
      concurrency: { limit: 1, key: ({ on }) => on.toISOString() },
      run: (args) => sent(args),
    });
    const args = { on: '2027-01-31', id: '1830000000000000123', cents: 5 };
    const run = await start((ctx) => ctx.call(book, args), { tools: [book] });
    expect(run.approvals).toMatchObject([{ args }]);
    await run.approve({ args: { ...args, on: '2027-02-01' } });
    expect(sent.mock.calls).toEqual([[{ on: new Date('2027-02-01'), id: 1830000000000000123n, cents: 500 }]]);
    expect(parametersOf(book).properties).toMatchObject({ on: { type: 'string' }, id: { type: 'string' } });
  });

  const toDate = z.string().transform((text) => new Date(text));
  test.each([
    [toDate.pipe(z.date()), '2027-01-31'],
    [z.codec(z.string(), z.date(), { decode: (text) => new Date(text), encode: String }), '2027-01-31'],
    [z.coerce.date(), new Date('2027-01-31')],
  ])('works, by a pipe, a codec or coercion (%#)', async (on, given) => {
    const run = await call(z.object({ on }), { on: given }, (args) => (args as { on: Date }).on.getUTCDate());
    expect(run.output.result).toBe(31);
  });

  test.each<[RegExp, z.ZodType, unknown]>([
    [/arguments\.on is a Date.*\.pipe\(z\.date\(\)\)/, z.object({ on: toDate }), '2027-01-31'],
    [/z\.coerce\.date/, z.object({ on: z.date() }), new Date(0)],
    [/default that varies/, z.object({ on: z.coerce.date(), id: z.number().default(Math.random) }), '2027-01-31'],
  ])('or else names the cause: %s', async (cause, input, on) => {
    expect((await call(input, { on })).error?.message).toMatch(cause);
  });
});

describe('a result that JSON cannot hold', () => {
  test.each<[unknown, unknown]>([
    [new Map([['a', new Set([1n])]]), { a: ['1'] }],
    [new Map([[1, 'a']]), [[1, 'a']]],
    [{ cause: new RangeError('Too far.') }, { cause: { name: 'RangeError', message: 'Too far.' } }],
  ])('keeps what it holds (%#)', async (result, stored) => {
    expect((await call(z.object({}), {}, () => result)).output.result).toEqual(stored);
  });

  test.each<[unknown, string]>([
    [{ total: Number.NaN }, '"total" is NaN'],
    [{ order: Promise.resolve(1) }, '"order" is a Promise'],
    [new Response('Paid.'), 'It is a Response'],
  ])('or else is refused by name (%#)', async (result, cause) => {
    expect((await call(z.object({}), {}, () => result)).error?.message).toContain(cause);
  });
});
