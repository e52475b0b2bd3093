import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

/** A start, a build or an install makes these. */
const NOT_IN_REPOSITORY = ['.holdpoint/', 'dist/', 'node_modules/'];

/** Inline code that is a relative file or folder, such as `engine/journal.ts` or `engine/`. */
function pathsIn(page: string): string[] {
  const spans = readFileSync(page, 'utf8').match(/(?<=`)[\w.-]+\/[\w./-]*(?=`)/g) ?? [];
  return spans.filter((span) => /\/$|\.\w+$/.test(span) || existsSync(span.split('/')[0]!));
}

test('every path that the manual names is in the repository, or in the project that init writes', () => {
  const named = PAGES.flatMap((page) => pathsIn(page).map((path) => ({ page, path })));
  expect(named).toContainEqual({ page: 'docs/architecture.md', path: 'engine/journal.ts' });

  const missing = named
    .filter(({ path }) => !NOT_IN_REPOSITORY.some((folder) => path.startsWith(folder)))
    .filter(({ path }) => !existsSync(path) && !existsSync(`template/${path}`));
  expect(missing).toEqual([]);
});
