import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import parseJson from 'json-parse-even-better-errors';
import { messageOf } from '../../graph/errors.ts';
import { isPlainObject } from '../../graph/json.ts';
import { packagePath } from '../../runtime/package.ts';

type Section = Record<string, string>;
type Manifest = Partial<Record<'scripts' | 'dependencies' | 'devDependencies', Section>> & Record<symbol, string>;

const MANIFEST = 'package.json';
const SCRIPTS = {
  start: 'holdpoint start',
  dev: 'holdpoint start --watch',
  test: 'node --import jiti/register --test test/*.test.ts',
  eval: 'holdpoint eval',
  typecheck: 'tsc',
};
/** In the versions that Holdpoint itself is built with. */
const TOOLS = ['@types/node', 'jiti', 'typescript'];
/** What `npm init` writes where there is no test. */
const NO_TEST = 'echo "Error: no test specified" && exit 1';

/** Writes a first project into this folder, and leaves whatever is there as it is. */
export async function init(): Promise<void> {
  const manifest: Manifest = existsSync(MANIFEST)
    ? await readManifest(MANIFEST)
    : ({ private: true, type: 'module' } as Manifest);
  const report = [...(await copyTemplate()), ...(await extendManifest(manifest))];
  const isInstalled = Boolean(manifest.dependencies?.holdpoint ?? manifest.devDependencies?.holdpoint);
  const next = [
    isInstalled ? 'npm install' : 'npm install <the tarball or git URL of Holdpoint>',
    'npm test',
    'npx holdpoint start --watch',
  ];
  const indented = (lines: string[]): string => lines.map((line) => `  ${line}\n`).join('');
  process.stdout.write(`${indented(report)}\nNext:\n${indented(next)}\nThen put your own tool in agents/payer.ts.\n`);
}

async function copyTemplate(): Promise<string[]> {
  const template = packagePath('template');
  const entries = await readdir(template, { recursive: true, withFileTypes: true });
  const sources = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const report: string[] = [];
  for (const source of sources.toSorted()) {
    // npm leaves a file called .gitignore out of a package.
    const path = relative(template, source).replace(/^gitignore$/, '.gitignore');
    await mkdir(dirname(path), { recursive: true });
    try {
      await writeFile(path, await readFile(source), { flag: 'wx' });
      report.push(`wrote  ${path}`);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      report.push(`kept   ${path}${path === '.gitignore' ? ' (see that it lists .env and .holdpoint/)' : ''}`);
    }
  }
  return report;
}

async function readManifest(path: string): Promise<Manifest> {
  try {
    const manifest = parseJson(await readFile(path, 'utf8'));
    if (!isPlainObject(manifest)) throw new Error('It must hold an object.');
    return manifest as Manifest;
  } catch (error) {
    throw new Error(`Cannot read ${path}, so nothing was written: ${messageOf(error)}`, { cause: error });
  }
}

async function extendManifest(manifest: Manifest): Promise<string[]> {
  const before = JSON.stringify(manifest);
  const ours = await readManifest(packagePath(MANIFEST));
  const versions = { ...ours.dependencies, ...ours.devDependencies };
  for (const tool of TOOLS.filter((name) => !manifest.dependencies?.[name]))
    (manifest.devDependencies ??= {})[tool] ??= versions[tool] ?? '*';

  const scripts = (manifest.scripts ??= {});
  if (scripts.test === NO_TEST) delete scripts.test;
  for (const [name, command] of Object.entries(SCRIPTS)) scripts[name] ??= command;
  const kept = Object.entries(SCRIPTS)
    .filter(([name, command]) => scripts[name] !== command)
    .map(([name, command]) => `kept   your "${name}" script, in place of: ${command}`);
  if (JSON.stringify(manifest) === before) return [`kept   ${MANIFEST}`, ...kept];

  const text = `${JSON.stringify(manifest, null, manifest[Symbol.for('indent')] || 2)}\n`;
  await writeFile(MANIFEST, text.replaceAll('\n', manifest[Symbol.for('newline')] || '\n'));
  return [`added  scripts and tools to ${MANIFEST}`, ...kept];
}
