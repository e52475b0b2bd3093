import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { pino } from 'pino';
import { openEmbedded } from '../../runtime/backends/embedded.ts';
import { embeddedStorage } from '../support/storage.ts';
import { until } from '../support/until.ts';

test('the write-ahead log shrinks again after 200 MB of writes', async () => {
  const storage = await embeddedStorage();
  const folder = storage.env.HOLDPOINT_DATA_DIR!;
  const segments = () => readdirSync(join(folder, 'database', 'pg_wal')).filter((name) => /^[\dA-F]{24}$/.test(name));
  const backend = await openEmbedded(folder, pino({ level: 'silent' }));
  try {
    for (let mb = 0; mb < 200; mb += 10)
      await backend.db.$executeRaw`SELECT pg_logical_emit_message(true, 'test', repeat('x', 10000000))`;
    await until(() => segments().length <= 5, 'at most five segments of 16 MB', 15_000);
    expect(segments().length).toBeGreaterThan(0);
  } finally {
    await backend.close();
    await storage.remove();
  }
}, 120_000);
