import { cp, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { packagePath } from '../../../runtime/package.ts';
import { startHoldpoint } from '../../support/holdpoint-process.ts';
import { embeddedStorage } from '../../support/storage.ts';

const cleanups: (() => Promise<unknown>)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).toReversed()) await cleanup();
});

const config = (extension: string) => `
  import { defineAgent, defineConfig, END, START, StateGraph, z } from 'holdpoint';
  import { slip, step } from '../nodes.${extension}';
  const agentOf = (name, node) => defineAgent({
    name,
    graph: new StateGraph({ count: z.number().default(0) })
      .addNode(name, node).addEdge(START, name).addEdge(name, END).compile(),
  });
  const agents = [agentOf('step', step), agentOf('slip', slip), agentOf('own', (state) => { state.count = 1; })];
  export default defineConfig({ agents: await Promise.all(agents) });`;
const nodes = (type: string, by: number) => `
  import { Command } from 'holdpoint';
  export const step = ({ count }${type}) => new Command({ update: { count: count + ${by} } });
  export const slip = (state${type}) => { state.count = 1; };`;

async function installAnotherCopy(folder: string) {
  const copy = join(folder, 'node_modules/holdpoint');
  for (const path of ['package.json', 'dist']) {
    await cp(packagePath(path), join(copy, path), { recursive: true });
  }
  await symlink(packagePath('node_modules'), join(copy, 'node_modules'));
}

test.each([
  ['ts', ': { count: number }', undefined],
  ['mjs', '', 'holdpoint.config.mjs'],
])(
  'runs a .%s config in strict mode, with or without another Holdpoint near it, and tells its revisions apart',
  async (extension, type, named) => {
    const [folder, storage] = await Promise.all([mkdtemp(join(tmpdir(), 'holdpoint-project-')), embeddedStorage()]);
    cleanups.push(
      () => storage.remove(),
      () => rm(folder, { recursive: true }),
    );
    await writeFile(join(folder, `holdpoint.config.${extension}`), config(extension));

    const revisions = new Set();
    for (const by of [1, 2]) {
      if (by === 2) await installAnotherCopy(folder);
      await writeFile(join(folder, `nodes.${extension}`), nodes(type, by));
      const holdpoint = await startHoldpoint('start', { ...storage.env, HOLDPOINT_CONFIG: named }, folder);
      cleanups.push(() => holdpoint.kill());
      const run = await holdpoint.run({ agent: 'step' });
      expect(run.output).toEqual({ count: by });
      revisions.add((await holdpoint.steps(run.id))[0]?.revision);
      for (const agent of ['slip', 'own']) {
        expect((await holdpoint.run({ agent })).error?.message).toMatch(new RegExp(`"${agent}".*count`));
      }
      await holdpoint.kill('SIGTERM');
    }
    expect(revisions.size).toBe(2);
  },
  120_000,
);
