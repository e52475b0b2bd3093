import { cp, mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { packagePath } from '../../../runtime/package.ts';
import { spawnHoldpoint, startHoldpoint } from '../../support/holdpoint-process.ts';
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

/** Has `holdpoint eval` load a project whose agent must reply with this `reply`, and gives its errors. */
async function faultsOfProject(reply: string, files: Record<string, string>) {
  const folder = await mkdtemp(join(tmpdir(), 'holdpoint-project-'));
  cleanups.push(() => rm(folder, { recursive: true }));
  const cases = JSON.stringify([{ id: 'loads', input: {}, expect: { scorers: { name: 'replies', args: reply } } }]);
  for (const [path, text] of Object.entries({ ...files, 'evals/case.yaml': cases })) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  const { exited, output } = spawnHoldpoint(['eval'], {}, folder);
  return (await exited).code === 0 ? '' : output.stdout + output.stderr;
}

const replying = (imports: string, reply: string) => `
  import { defineAgent, defineConfig, END, START, StateGraph, z } from 'holdpoint';
  ${imports}
  const graph = new StateGraph({ reply: z.string().default('') })
    .addNode('say', () => ({ reply: ${reply} })).addEdge(START, 'say').addEdge('say', END).compile();
  const scorers = { replies: ({ output, args }) => ({ score: output.reply === args, reason: output.reply }) };
  export default defineConfig({ agents: [defineAgent({ name: 'greeter', graph })], scorers });`;

test('loads path aliases and JSX as the tsconfig.json says', async () => {
  const imports =
    "import { mail } from '@/mail.js'; import { same } from '@/same.js'; import { sign } from './src/sign.js';";
  const faults = await faultsOfProject('p:Hi b:Ann', {
    'tsconfig.json': '{ "extends": "./config/base.json", /* A comment. */ }',
    'config/base.json': JSON.stringify({
      compilerOptions: { paths: { '@/*': ['../src/*'] }, jsx: 'react-jsx', jsxImportSource: '@/markup' },
    }),
    'src/markup/jsx-runtime.ts': 'export const jsx = (tag: string, { children }) => `${tag}:${children}`;',
    'src/mail.tsx': 'export const mail = (text: string) => <p>{text}</p>;',
    'src/sign.tsx': 'export const sign = <b>Ann</b>;',
    'src/same.ts': 'export const same = <T>(value: unknown) => <T>value;',
    'holdpoint.config.ts': replying(imports, "same(mail('Hi')) + ' ' + sign"),
  });
  expect(faults).toBe('');
});

test('loads a config that is itself JSX', async () => {
  const faults = await faultsOfProject('p', {
    'tsconfig.json': JSON.stringify({ compilerOptions: { jsx: 'react', jsxFactory: 'h' } }),
    'holdpoint.config.tsx': replying('const h = (tag: string) => tag;', '<p />'),
  });
  expect(faults).toBe('');
});

test('does without a tsconfig.json that cannot be read, and names it if the config needs it', async () => {
  const tsconfig = { 'tsconfig.json': '{ "extends": "@tsconfig/not-installed" }' };
  const loading = (imports: string) =>
    faultsOfProject('Hi', { ...tsconfig, 'holdpoint.config.ts': replying(imports, "'Hi'") });
  expect(await Promise.all([loading(''), loading("import '@/mail';")])).toEqual([
    '',
    expect.stringContaining('@tsconfig/not-installed'),
  ]);
});
