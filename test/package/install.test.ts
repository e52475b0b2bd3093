/** Installs the package as a user does, outside the checkout, and follows docs/getting-started.md. */
import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import type { RunView } from '../../api/types.ts';
import { shellQuoted } from '../../cli/boot/shell-quoting.ts';
import { packagePath } from '../../runtime/package.ts';
import { clientOf } from '../support/client.ts';
import { useScratchFolders } from '../support/scratch-folder.ts';
import { until } from '../support/until.ts';

/** CI runs this in the processor time that other suites leave, so any step may be slow. */
const TIMEOUT_MS = 2_400_000;
const WAIT_MS = TIMEOUT_MS / 2;
const QUICKLY = '--prefer-offline --no-audit --no-fund';
const CHECKOUT = packagePath('.');
const newFolder = useScratchFolders(WAIT_MS);
const manifest = JSON.parse(await readFile(packagePath('package.json'), 'utf8'));

/** Without what `npm run` adds, or any setting of ours, through which the checkout could stand in for the install. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(npm_(?!config_(registry|cache)$)|NODE_ENV|HOST$|HOLDPOINT_|OPENAI_|OTEL_|DATABASE_|REDIS_)/.test(name),
    ),
  ),
  PATH: process.env.PATH?.split(delimiter)
    .filter((folder) => !folder.endsWith(join('node_modules', '.bin')))
    .join(delimiter),
  PORT: '0',
};

async function shell(line: string, cwd: string) {
  const { stdout } = await promisify(exec)(line, { cwd, env, maxBuffer: 2 ** 26 }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

async function tarball() {
  const folder = newFolder('packed');
  await shell(`npm pack --pack-destination ${shellQuoted(folder)}`, CHECKOUT);
  return join(folder, `holdpoint-${manifest.version}.tgz`);
}

/** A repository of the files as they are now, committed or not. */
async function gitUrl() {
  const folder = newFolder('repository.git');
  const git = `git --git-dir=${shellQuoted(folder)} --work-tree=. -c user.name=test -c user.email=test@example.com`;
  await shell('git init --quiet --bare', folder);
  await shell(`${git} add --all && ${git} commit --quiet --no-gpg-sign --no-verify --message=Test`, CHECKOUT);
  return `git+${pathToFileURL(folder).href}`;
}

async function approveFirstRun(folder: string) {
  // In a group of its own, since npx does not pass a signal on.
  const child = spawn('npx', ['--no', 'holdpoint', 'start'], { cwd: folder, env, detached: true });
  const closed = once(child, 'close');
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (printed += text));
  try {
    await until(() => /curl .*\n/.test(printed) || child.exitCode !== null, 'the greeting', WAIT_MS);
    expect(printed).toContain('curl ');
    const url = /ready at (\S+)/.exec(printed)![1]!;
    const script = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text())![1]!;
    expect((await fetch(new URL(script, url))).headers.get('content-type')).toContain('javascript');

    const run = JSON.parse(await shell(/curl .*/.exec(printed)![0], folder)) as RunView;
    const admin = clientOf(url, await readFile(join(folder, '.holdpoint/admin-key'), 'utf8'));
    const approval = await until(async () => (await admin.approvals(run.id))[0], 'the approval', WAIT_MS);
    expect(approval).toMatchObject({ tool: 'pay', args: { invoice: 'A1', amount: 500 } });
    await admin.decide(approval.id, 'approve');
    expect((await admin.ended(run.id, WAIT_MS)).output).toMatchObject({ outcome: 'paid', receipt: expect.any(String) });
    for (const page of ['/queues', '/docs']) expect((await admin.send('GET', page)).status).toBe(200);
  } finally {
    if (child.exitCode === null) process.kill(-child.pid!, 'SIGTERM');
    await closed;
  }
}

async function startProject(folder: string, source: string) {
  await shell(`npm init --yes && npm install ${QUICKLY} ${shellQuoted(source)}`, folder);
  expect(await shell('npx --no holdpoint init', folder)).toMatch(/wrote +\.env\.example.*wrote +\.gitignore/s);
  expect(await shell('npm test', folder)).toMatch(/pass 2\n. fail 0/);
  await shell('npm run eval -- --html report.html --junit report.xml', folder);
  expect(await readFile(join(folder, 'report.xml'), 'utf8')).toContain('pays-once-approved');
  await approveFirstRun(folder);
}

test.concurrent(
  'from a git URL, a new project passes its test and has a run approved',
  async () => startProject(newFolder('from git'), await gitUrl()),
  TIMEOUT_MS,
);

test.concurrent(
  'from a tarball it does the same, and it compiles strictly with every type that is published',
  async () => {
    const folder = newFolder('from tarball');
    await startProject(folder, await tarball());
    await shell('npx --no holdpoint doctor', folder);

    await shell(`npm install ${QUICKLY}`, folder);
    const entries = Object.keys(manifest.exports).filter((entry) => !entry.endsWith('.json'));
    async function compileAndLoad(names: string[], strictness: string) {
      const imports = names.map((entry, index) => `export * as entry${index} from '${join('holdpoint', entry)}';\n`);
      await writeFile(join(folder, 'entries.mts'), imports.join(''));
      await shell('npm run typecheck -- --skipLibCheck false', folder);
      await shell(
        `npx --no -- tsc --ignoreConfig --noEmit ${strictness} --module nodenext --types node entries.mts`,
        folder,
      );
      await shell('npx --no jiti entries.mts', folder);
    }
    const strict = '--strict --noUncheckedIndexedAccess';
    await compileAndLoad(
      entries.filter((entry) => entry !== './ai-sdk'),
      `${strict} --exactOptionalPropertyTypes`,
    );

    // Only this entry needs the optional peer, whose own types need json-schema's and fail with exact optional properties.
    await shell(`npm install ${QUICKLY} ai@6 @types/json-schema`, folder);
    await compileAndLoad(['./ai-sdk'], strict);
  },
  TIMEOUT_MS,
);

test(
  'what is built imports only what is installed with it',
  async () => {
    const paths = await readdir(packagePath('dist'), { recursive: true });
    const imported = new Set<string>();
    for (const path of paths.filter((each) => each.endsWith('.js') && !each.startsWith('dashboard'))) {
      const code = await readFile(packagePath(join('dist', path)), 'utf8');
      const specifiers =
        /(?:^(?:import|export) (?:.* from )?|\b(?:import|require|require\.resolve)\()['"]((?:@[\w.-]+\/)?\w[\w.:-]*)/gm;
      for (const [, name] of code.matchAll(specifiers)) imported.add(name!);
    }
    expect([...imported]).toEqual(expect.arrayContaining(['express', 'jiti', '@prisma/client']));
    const isInstalled = (name: string) =>
      name === 'holdpoint' || name.startsWith('node:') || isBuiltin(name) || name in manifest.dependencies;
    expect([...imported].filter((name) => !isInstalled(name))).toEqual([]);
  },
  TIMEOUT_MS,
);
