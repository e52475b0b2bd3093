import { messages, types, type Transaction } from '@electric-sql/pglite';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { MAX_STATEMENTS, PreparingPGlite } from '../../runtime/backends/preparing-pglite.ts';
import { embeddedStorage } from '../support/storage.ts';

const storage = await embeddedStorage();
const pglite = new PreparingPGlite(`${storage.env.HOLDPOINT_DATA_DIR}/database`);
beforeAll(() => pglite.exec('CREATE TABLE numbers (n int PRIMARY KEY)'));
afterAll(() => pglite.close().finally(() => storage.remove()));

const ADD = 'INSERT INTO numbers VALUES ($1)';
const has = async (n: number) => (await pglite.query('SELECT FROM numbers WHERE n = $1', [n])).rows.length === 1;
const prepared = async () =>
  (
    await pglite.query<{ statement: string; uses: number }>(
      'SELECT statement, generic_plans + custom_plans AS uses FROM pg_prepared_statements',
    )
  ).rows;

test('prepares a statement once, in a transaction or not', async () => {
  const sql = 'SELECT $1::int + 1 AS n';
  expect((await pglite.query(sql, [1])).rows).toEqual([{ n: 2 }]);
  expect((await pglite.transaction((transaction) => transaction.query(sql, [2]))).rows).toEqual([{ n: 3 }]);
  expect((await prepared()).filter(({ statement }) => statement === sql)).toEqual([{ statement: sql, uses: 2 }]);
});

test("writes and reads values by their types, or by the caller's own functions", async () => {
  const values = [null, ['a,"b"', 'ü'], new Date(0), { a: [1] }, new Uint8Array([0, 255]), false];
  const sql = 'SELECT $1::text, $2::text[], $3::timestamptz, $4::json, $5::bytea, $6::boolean';
  expect((await pglite.query(sql, values, { rowMode: 'array' })).rows).toEqual([values]);

  const own = { serializers: { [types.INT4]: () => '7' }, parsers: { [types.INT4]: (text: string) => `${text}!` } };
  expect((await pglite.query('SELECT $1::int AS n', [1], own)).rows).toEqual([{ n: '7!' }]);
});

test.each([
  ['parse', 'SELEKT $1', 1, '42601'],
  ['bind', ADD, 'one', '22P02'],
  ['run', 'INSERT INTO numbers VALUES ($1), ($1)', 1, '23505'],
])('goes on after a statement that fails to %s', async (_stage, sql, value, code) => {
  for (const _attempt of ['first', 'again']) {
    const error = await pglite.query(sql, [value]).catch((thrown: unknown) => thrown);
    expect(error).toBeInstanceOf(messages.DatabaseError);
    expect(error).toMatchObject({ code });
    expect(await has(1)).toBe(false);
  }
});

test('keeps other queries out of a transaction, and refuses its own once it has ended', async () => {
  let ended!: Transaction;
  let beside!: Promise<unknown>;
  const failing = pglite.transaction(async (transaction) => {
    ended = transaction;
    await transaction.query(ADD, [2]);
    beside = pglite.query(ADD, [3]);
    await new Promise(setImmediate);
    await transaction.query(ADD, [2]);
  });
  await expect(failing).rejects.toMatchObject({ code: '23505' });
  await beside;
  await expect(ended.query(ADD, [4])).rejects.toThrow('has ended');
  expect([await has(2), await has(3), await has(4)]).toEqual([false, true, false]);
});

test('holds a bounded number of statements, and prepares again those that it has let go', async () => {
  await pglite.query(ADD, [5]);
  for (let n = 0; n <= MAX_STATEMENTS; n++) await pglite.query(`SELECT ${n}`);
  expect((await prepared()).length).toBeLessThanOrEqual(MAX_STATEMENTS);
  await pglite.query(ADD, [6]);
  expect(await has(6)).toBe(true);
});
