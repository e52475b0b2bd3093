// Usage: npm run upgrade-fixture -- <format> <commit>
// Builds a released commit aside, plays the first half of each scenario on it, kills it, and keeps what it stored.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { packagePath } from '../../../runtime/package.ts';
import { sealed } from '../../support/audit.ts';
import { type HoldpointProcess, startHoldpoint } from '../../support/holdpoint-process.ts';
import { startPostgres, startRedis } from '../../support/servers.ts';
import { emptyFolderStorage, type Storage, storageOn } from '../../support/storage.ts';
import { type Fixture, type Stack, writeFixture } from './fixture.ts';
import { startOutside } from './outside.ts';
import { SCENARIOS } from './scenarios/index.ts';
import type { ReleasedSite } from './scenarios/scenario.ts';
import { takeFiles } from './stored-data.ts';

/** A failed job keeps its stack trace, which would put the paths of whoever ran this into the fixture. */
const NO_STACKS = { NODE_OPTIONS: '--stack-trace-limit=0' };

const [format = '', revision = ''] = process.argv.slice(2);
if (!/^\d+$/.test(format) || !revision) throw new Error('Usage: npm run upgrade-fixture -- <format> <commit>');
const git = (...args: string[]): string =>
  execFileSync('git', args, { cwd: packagePath('.'), encoding: 'utf8' }).trim();
const commit = git('rev-parse', '--verify', `${revision}^{commit}`);
const scratch = mkdtempSync(join(tmpdir(), 'holdpoint-release-'));

/** With the dependencies of its own lock file. Returns the path of its command. */
function buildRelease(): string {
  const cwd = join(scratch, 'source');
  mkdirSync(cwd);
  git('archive', '--output', join(scratch, 'source.tar'), commit);
  execFileSync('tar', ['-xf', '../source.tar'], { cwd });
  // Installing also builds it.
  execFileSync('npm', ['ci', '--no-audit', '--no-fund'], { cwd, stdio: 'inherit' });
  return join(cwd, 'dist/cli/main.js');
}

async function play(main: string, storage: Storage): Promise<Fixture> {
  const outside = await startOutside({ takesWebhooks: false });
  const start = (env: Record<string, string>): Promise<HoldpointProcess> =>
    startHoldpoint('start', { ...storage.env, ...outside.env, ...NO_STACKS, ...env }, scratch, main);
  let released: HoldpointProcess | undefined;
  try {
    const kept: string[] = [];
    const site: ReleasedSite = {
      ...outside,
      api: (released = await start({})),
      keep: (...paths) => void kept.push(...paths),
      async restart(env) {
        await released?.kill('SIGTERM');
        site.api = released = await start(env);
      },
    };
    const notes: Fixture['notes'] = {};
    for (const scenario of SCENARIOS) {
      process.stdout.write(`${scenario.name}\n`);
      notes[scenario.name] = await scenario.before(site);
    }
    const auditHead = (await sealed(site.api)).head!;
    const views: Fixture['views'] = {};
    for (const path of kept) views[path] = await site.api.get(path);
    await released.kill();
    const { webhookUrl } = outside;
    return { commit, writtenAt: Date.now(), notes, views, auditHead, webhookUrl, files: await takeFiles(storage) };
  } finally {
    await released?.kill();
    await Promise.all([outside.close(), storage.remove()]);
  }
}

function save(stack: Stack, fixture: Fixture): void {
  const ownPaths = [packagePath('.'), join(tmpdir(), 'holdpoint-'), join(homedir(), '/')];
  process.stdout.write(`Wrote ${writeFixture(format, stack, fixture, ownPaths)}.\n`);
}

const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
try {
  const main = buildRelease();
  save('embedded', await play(main, await emptyFolderStorage()));
  save('servers', await play(main, await storageOn(postgres.url, redis.url)));
} finally {
  await Promise.all([postgres.stop(), redis.stop()]);
  rmSync(scratch, { recursive: true });
}
