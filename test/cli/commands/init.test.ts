import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { spawnHoldpoint } from '../../support/holdpoint-process.ts';
import { useScratchFolders } from '../../support/scratch-folder.ts';

const newFolder = useScratchFolders();

async function holdpoint(args: string[], folder?: string) {
  const { exited, output } = spawnHoldpoint(args, {}, folder);
  return { ...(await exited), ...output };
}

test('keeps the files, scripts and layout that a project has', async () => {
  const folder = newFolder('existing');
  const read = (name: string) => readFile(join(folder, name), 'utf8');
  const manifest = { scripts: { start: 'node server.js' }, dependencies: { holdpoint: '*', typescript: '5' } };
  await writeFile(
    join(folder, 'package.json'),
    `\uFEFF${JSON.stringify(manifest, null, '\t').replaceAll('\n', '\r\n')}`,
  );
  await writeFile(join(folder, '.gitignore'), 'mine');

  const { stdout } = await holdpoint(['init'], folder);
  expect(stdout).toMatch(/kept +\.gitignore .*\.holdpoint.*wrote +holdpoint\.config\.ts.*kept +your "start"/s);
  expect(await read('.gitignore')).toBe('mine');
  const written = await read('package.json');
  expect(written).toMatch(/^\{\r\n\t"scripts"/);
  expect(JSON.parse(written)).toMatchObject({
    ...manifest,
    scripts: { ...manifest.scripts, test: expect.any(String) },
  });
  expect(JSON.parse(written).devDependencies).not.toHaveProperty('typescript');

  expect((await holdpoint(['init'], folder)).stdout).not.toMatch(/wrote|added/);
  expect(await read('package.json')).toBe(written);
});

test('writes nothing beside a package.json that it cannot read', async () => {
  const folder = newFolder('broken');
  await writeFile(join(folder, 'package.json'), '{ "name": ');
  expect(await holdpoint(['init'], folder)).toMatchObject({ code: 1, stderr: expect.stringContaining('package.json') });
  expect(await readdir(folder)).toEqual(['package.json']);
});

test('every command has help, and is in the manual', async () => {
  const manual = await readFile('docs/cli.md', 'utf8');
  async function leavesOf(path: string[]): Promise<string[]> {
    const { stdout, code } = await holdpoint([...path, '--help']);
    expect([code, stdout]).toEqual([0, expect.stringContaining(['Usage: holdpoint', ...path].join(' '))]);
    const names = stdout.split('Commands:')[1]?.match(/(?<=^ {2})(?!help)[a-z-]+/gm) ?? [];
    if (names.length === 0) return [['holdpoint', ...path].join(' ')];
    return (await Promise.all(names.map((name) => leavesOf([...path, name])))).flat();
  }
  const commands = await leavesOf([]);
  expect(commands).toContain('holdpoint keys create');
  expect(commands.filter((command) => !manual.includes(command))).toEqual([]);
});
