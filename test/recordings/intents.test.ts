import { expect, test } from '@jest/globals';
import { readByRules } from '../../agents/after-sales/reader/read-by-rules.ts';
import { Reading, type Intent } from '../../agents/after-sales/reader/reading.ts';
import { openDesk } from '../agents/after-sales/desk.ts';
import { files, type Row, rowsOf } from './labelled-messages.ts';

const FLOOR = 0.75;
const INTENTS: Intent[] = ['apply_refund', 'query_order', 'transfer_human'];

function score(rows: Row[], intent: Intent) {
  const labelled = rows.filter(({ route }) => route !== null);
  const meant = labelled.filter(({ route }) => route === intent);
  const read = labelled.filter(({ text }) => readByRules(text).intents.includes(intent));
  const hits = read.filter((row) => meant.includes(row)).length;
  return { recall: hits / meant.length, precision: hits / read.length };
}

test.each(files.flatMap((file) => INTENTS.map((intent) => [intent, file] as const)))(
  'the rules find %s in %s, and mistake little else for it',
  (intent, file) => {
    const { recall, precision } = score(rowsOf(file), intent);
    process.stdout.write(`${file} ${intent}: recall ${recall.toFixed(2)}, precision ${precision.toFixed(2)}\n`);
    expect(recall).toBeGreaterThanOrEqual(FLOOR);
    // Without this, a reader that found every intent in every message would pass.
    expect(precision).toBeGreaterThanOrEqual(FLOOR);
  },
);

test.each(files)(
  'every message of %s gets a valid reading and a reply, and none gets money',
  async (file) => {
    for (const { text } of rowsOf(file)) expect(Reading.safeParse(readByRules(text)).error).toBeUndefined();
    const rows = rowsOf(file);
    // The kit looks at all its threads on every step, so each batch gets its own.
    while (rows.length > 0) {
      const { say, kit, paid } = await openDesk();
      for (const [index, { text }] of rows.splice(0, 50).entries()) {
        const { status, reply } = await say(text, `chat ${index}`);
        expect({ text, status, reply }).toEqual({ text, status: 'succeeded', reply: expect.any(String) });
      }
      expect([kit.runs.filter(({ status }) => status === 'failed'), paid()]).toEqual([[], []]);
    }
  },
  300_000,
);
