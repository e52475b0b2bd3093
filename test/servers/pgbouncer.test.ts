import { afterAll, expect, test } from '@jest/globals';
import { Client } from 'pg';
import { sealed } from '../support/audit.ts';
import { newOrder } from '../support/refund-desk.ts';
import { startPgBouncer } from '../support/servers.ts';
import { startShop } from '../support/shop.ts';
import { times } from '../support/small-agents.ts';
import { startStack } from '../support/stack.ts';
import { newStorage } from '../support/storage.ts';

const shop = await startShop();
const storage = await newStorage();
const direct = new Client(storage.env.DATABASE_URL);
await direct.connect();
await direct.query(`ALTER DATABASE ${direct.database} SET timezone = 'Asia/Shanghai'`).finally(() => direct.end());
const bouncer = await startPgBouncer(storage.env.DATABASE_URL!);
afterAll(() => Promise.all([shop.stop(), bouncer.stop()]));

test('two processes migrate, pay each refund once and seal the trail through PgBouncer in transaction mode', async () => {
  const env = { DATABASE_URL: `${bouncer.url}?pgbouncer=true`, SHOP_URL: shop.url };
  const stacks = await times(2, () => startStack({ storage, env }));
  try {
    await times(20, async (n) => {
      const order = newOrder(shop);
      const { id, runId } = await order.ask(stacks[n % 2]!);
      const other = stacks[1 - (n % 2)]!;
      await other.decide(id, 'approve');
      const run = await other.ended(runId);
      expect([run.output.outcome, order.paid()]).toEqual(['refunded', [10_000]]);
      expect(Math.abs(Date.parse(run.finishedAt!) - Date.now())).toBeLessThan(3_600_000);
    });
    expect(await sealed(stacks[0]!)).toMatchObject({ ok: true });
    expect(stacks.flatMap(({ logs }) => logs).filter(({ level }) => Number(level) >= 40)).toEqual([]);
  } finally {
    await Promise.all(stacks.map((stack) => stack.stop()));
  }
});
