// A build leaves a digest of its sources in dist/. Contents are compared, as a checkout or a copy changes file times.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const STAMP = join('dist', '.sources');
const GENERATED = join('runtime', 'db', 'generated');
const SETTINGS = ['package.json', 'package-lock.json', 'tsconfig.json', join('prisma', 'schema.prisma')];

function filesUnder(folder) {
  if (folder === GENERATED || folder.endsWith('node_modules')) return [];
  if (folder.endsWith('.ts')) return [folder];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesUnder(join(folder, entry.name)) : [join(folder, entry.name)],
  );
}

export function digestSources() {
  const { include } = JSON.parse(readFileSync('tsconfig.json', 'utf8'));
  const hash = createHash('sha256');
  for (const file of [...SETTINGS, ...[...include, 'dashboard'].flatMap(filesUnder)]) {
    hash.update(`${file}\0`).update(readFileSync(file));
  }
  return hash.digest('hex');
}

export function stampBuild(digest) {
  writeFileSync(STAMP, digest);
}

export function isBuildFresh() {
  return existsSync(GENERATED) && existsSync(STAMP) && readFileSync(STAMP, 'utf8') === digestSources();
}
