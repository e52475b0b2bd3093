// Installs and builds whatever is missing or stale. It runs on a bare clone, so it may import only Node's own modules.
import { existsSync, readFileSync } from 'node:fs';
import { isBuildFresh } from './build-stamp.js';
import { run } from './run.js';

function packagesIn(lockfile) {
  return existsSync(lockfile) ? JSON.parse(readFileSync(lockfile, 'utf8')).packages : {};
}

function isInstalled() {
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}

if (!isInstalled()) {
  console.error('Installing dependencies…');
  // The build needs the dev dependencies, which npm leaves out under NODE_ENV=production.
  run('npm install --include=dev --no-save --ignore-scripts --no-audit --no-fund');
}

if (!isBuildFresh()) {
  console.error('Building…');
  run('npm run --silent build');
}
