// Tells the tests that need a database or a build from the rest by what they import, so that no list goes stale.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

const NEEDS_MORE = /\/support\/(storage|servers|holdpoint-process)\.ts$|\/db\/generated\/|^@electric-sql\/|^pg$/;
const VALUE_IMPORTS = /^(?:import|export) (?!type )(?:[^;']*? from )?'([^']+)';/gm;

function needsMore(file, seen = new Set()) {
  if (seen.has(file)) return false;
  seen.add(file);
  return [...readFileSync(file, 'utf8').matchAll(VALUE_IMPORTS)].some(([, specifier]) => {
    if (!specifier.startsWith('.')) return NEEDS_MORE.test(specifier);
    const path = resolve(dirname(file), specifier);
    return NEEDS_MORE.test(path) || needsMore(path, seen);
  });
}

export function unitTests() {
  return readdirSync('test', { recursive: true, encoding: 'utf8' })
    .filter((path) => /\.test\.tsx?$/.test(path))
    .filter((path) => !needsMore(resolve('test', path)))
    .map((path) => `**/test/${path}`);
}
