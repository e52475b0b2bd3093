import { expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import { Client } from 'pg';
import { latch, lineAgent, times } from '../support/small-agents.ts';
import { startStack } from '../support/stack.ts';
import { newStorage } from '../support/storage.ts';
import { until } from '../support/until.ts';

const RUNS = 5;

test.each([
  { locks: 'steps WHERE run_id', write: 'claim' },
  { locks: 'steps WHERE run_id', write: 'result' },
  { locks: 'runs WHERE id', write: 'claim' },
])('a lock on $locks, taken before a group of $write writes, holds up only its own run', async ({ locks, write }) => {
  const together = latch();
  let arrived = 0;
  const gatherBefore = (next: string) => (next === write ? (arrived++, together.passed) : undefined);
  const echo = defineTool({
    name: 'echo',
    description: '',
    input: z.object({ text: z.string() }),
    run: async ({ text }) => (await gatherBefore('result'), text),
  });
  const agent = lineAgent(
    'echo',
    {
      echo: async (_state, ctx) => (await gatherBefore('claim'), { log: [await ctx.call(echo, { text: ctx.runId })] }),
    },
    { tools: [echo] },
  );
  const storage = await newStorage();
  const stack = await startStack({ config: { agents: [agent] }, storage });
  const sql = new Client(storage.env.DATABASE_URL);
  await sql.connect();
  const expectOwnEcho = async (id: string) => {
    expect((await stack.ended(id)).output.log).toEqual([id]);
    expect((await stack.audit(id)).filter(({ action }) => action === 'tool.succeeded')).toHaveLength(1);
  };

  try {
    const [locked, ...others] = await times(RUNS, () => stack.submit({ agent: 'echo' }));
    await until(() => arrived === RUNS);
    await sql.query('BEGIN');
    await sql.query(`SELECT FROM ${locks} = $1 FOR UPDATE`, [locked!.id]);
    together.open();
    for (const { id } of others) await expectOwnEcho(id);
    expect((await stack.read(locked!.id)).status).toBe('running');

    await sql.query('COMMIT');
    await expectOwnEcho(locked!.id);
    expect(arrived).toBe(RUNS);
  } finally {
    await sql.end();
    await stack.stop();
  }
});
