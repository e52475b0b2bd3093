import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';

const PAGES = [
  '../README',
  'writing-an-agent',
  'tools',
  'approvals',
  'guardrails',
  'models',
  'after-sales',
  'client',
  'coming-from-langgraph',
];

const folder = mkdtempSync(join(tmpdir(), 'samples-'));
afterAll(() => rmSync(folder, { recursive: true }));

test("the samples in the authors' pages compile", () => {
  for (const page of PAGES) {
    const samples = readFileSync(`docs/${page}.md`, 'utf8').match(/(?<=^```ts\n).*?(?=^```$)/gms) ?? [];
    expect(samples).not.toEqual([]);
    samples.forEach((sample, index) => writeFileSync(join(folder, `${basename(page)}-${index + 1}.mts`), sample));
  }
  const compilerOptions = {
    noEmit: true,
    declaration: false,
    rootDir: resolve('/'),
    typeRoots: [resolve('node_modules/@types')],
  };
  const config = { extends: resolve('tsconfig.json'), compilerOptions, include: ['.'] };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));

  const tsc = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', folder], { encoding: 'utf8' });
  expect([tsc.stdout, tsc.stderr, tsc.status]).toEqual(['', '', 0]);
});
