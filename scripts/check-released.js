// Fails if a released migration has changed or gone, or if a new one would run before it.
// With --release, it then lists every migration as released.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { readMigrations } from './migrations.js';

const RELEASED = 'prisma/released-migrations.json';

const checksumOf = (script) => createHash('sha256').update(script.replaceAll('\r\n', '\n')).digest('hex');
const present = Object.fromEntries(readMigrations().map(({ name, script }) => [name, checksumOf(script)]));
const released = JSON.parse(readFileSync(RELEASED, 'utf8'));
const last = Object.keys(released).toSorted().at(-1);

const faults = [
  ...Object.keys(released)
    .filter((name) => present[name] !== released[name])
    .map(
      (name) =>
        `${name} is released, and has ${name in present ? 'changed' : 'gone'}. Put it back, and add a new migration.`,
    ),
  ...Object.keys(present)
    .filter((name) => !(name in released) && name < last)
    .map((name) => `${name} comes before the released ${last}. Give it a later number.`),
];
if (faults.length > 0) {
  console.error(faults.join('\n'));
  process.exit(1);
}
if (process.argv.includes('--release')) {
  writeFileSync(RELEASED, `${JSON.stringify(present, null, 2)}\n`);
  console.log(`Listed every migration in ${RELEASED}.`);
} else console.log('The released migrations are unchanged.');
