import { chmodSync, rmSync } from 'node:fs';
import { digestSources, isBuildFresh, stampBuild } from './build-stamp.js';
import { run } from './run.js';

if (process.argv.includes('--if-stale') && isBuildFresh()) process.exit(0);

// Taken first, so that a file edited during the build makes it stale.
const digest = digestSources();

rmSync('dist', { recursive: true, force: true });
run('node scripts/generate.js');
run('tsc');
run('vite build dashboard --logLevel warn', { NODE_ENV: 'production' });
chmodSync('dist/cli/main.js', 0o755);
stampBuild(digest);
