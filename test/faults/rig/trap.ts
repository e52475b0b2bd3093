// Runs inside the process under test, imported by its config. A file named after a point springs there, once.
import { subscribe } from 'node:diagnostics_channel';
import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CRASH_POINTS_CHANNEL } from '../../../runtime/db/crash-points.ts';

const folder = process.env.TRAP_DIR ?? '';
const reached = new Set<unknown>();

subscribe(CRASH_POINTS_CHANNEL, (point) => {
  if (!reached.has(point)) appendFileSync(join(folder, 'reached'), `${String(point)}\n`);
  reached.add(point);

  const trap = join(folder, String(point));
  if (!existsSync(trap)) return;
  const signal = readFileSync(trap, 'utf8');
  rmSync(trap);
  process.kill(process.pid, signal);
});
