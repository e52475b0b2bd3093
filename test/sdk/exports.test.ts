import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';

const read = (path: string) => readFileSync(path, 'utf8');

const pages = readdirSync('docs').filter((name) => name.endsWith('.md'));
const manual = ['README.md', ...pages.map((name) => join('docs', name))].map(read).join('\n');
const wordsInCode = new Set(manual.match(/```.*?```|`[^`\n]+`/gs)?.flatMap((code) => code.split(/\W+/)));

const entries = Object.values<{ default?: string }>(JSON.parse(read('package.json')).exports).flatMap(
  (entry) => entry.default?.replace(/^\.\/dist\/(.*)\.js$/, '$1.ts') ?? [],
);

/** From the source, because types leave no trace in a module that is loaded. */
function exportsOf(file: string): string[] {
  const statements = read(file).matchAll(/^export (?:type )?(?:\{([^}]*)\}|\* from '(.*)'|(?:[a-z]+ )*(\w+))/gm);
  return [...statements].flatMap(([, list, other, declared]) => {
    if (other) return exportsOf(join(dirname(file), other));
    return declared ?? list?.match(/\w+(?=\s*(,|$))/g) ?? [];
  });
}

test.each(entries)('the docs name all that %s exports, since it must work in every later release', (entry) => {
  const names = exportsOf(entry);
  expect(names).toEqual(expect.arrayContaining([expect.any(String)]));
  expect(names.filter((name) => !wordsInCode.has(name))).toEqual([]);
});
