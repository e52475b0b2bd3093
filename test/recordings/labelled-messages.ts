import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { recordingsIn } from './recordings-dir.ts';

/** `route` is null where the publisher's label maps to no one intent. */
export type Row = { text: string; route: string | null };

const folder = recordingsIn('intents');
export const files = readdirSync(folder).filter((name) => name.endsWith('.jsonl'));

export function rowsOf(file: string): Row[] {
  const lines = readFileSync(join(folder, file), 'utf8').trim().split('\n');
  return lines
    .map((line): Row => JSON.parse(line))
    .map(({ text, route }) => ({ text, route: route === 'cancel_order' ? 'apply_refund' : route }));
}
