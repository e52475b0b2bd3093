import { EventEmitter } from 'node:events';
import { types, type PGlite } from '@electric-sql/pglite';
import type { PgPool, PgPoolClient, PgQueryResult } from 'bullmq';

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** As `pg` does it: a bigint is read as text, and text given for JSON is JSON already. */
const LIKE_PG = {
  parsers: { [types.INT8]: String },
  serializers: { [types.JSON]: asText, [types.JSONB]: asText },
};

/** As much of a `pg.Pool` as BullMQ uses, over PGlite's one connection. */
export function poolOver(pglite: PGlite): PgPool {
  async function query<Row>(text: string, values?: readonly unknown[]): Promise<PgQueryResult<Row>> {
    const result = values ? await pglite.query(text, [...values], LIKE_PG) : (await pglite.exec(text, LIKE_PG)).at(-1);
    const rows = (result?.rows ?? []) as Row[];
    return { rows, rowCount: result?.affectedRows || rows.length };
  }
  async function connect(): Promise<PgPoolClient> {
    const client = new EventEmitter();
    const release = pglite.onNotification((channel, payload) => client.emit('notification', { channel, payload }));
    return Object.assign(client, { query, release });
  }
  return Object.assign(new EventEmitter().setMaxListeners(0), { query, connect, end: async () => {} });
}
