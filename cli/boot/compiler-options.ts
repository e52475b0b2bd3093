import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { createPathsMatcher, getTsconfig, type TsConfigJson, type TsConfigResult } from 'get-tsconfig';
import { createJiti, type JitiOptions, type JSXOptions } from 'jiti';
import { messageOf } from '../../graph/errors.ts';

/**
 * What the `tsconfig.json` nearest to a file says of path aliases and JSX. One that cannot be read is not an error, since
 * it may extend a package that production does not install. `fault` then says why.
 */
export function compilerOptionsFor(file: string): { options: JitiOptions; fault?: string } {
  try {
    return { options: optionsOf(getTsconfig(dirname(file))) };
  } catch (error) {
    return { options: optionsOf(null), fault: `Its tsconfig.json was not used: ${messageOf(error)}` };
  }
}

function optionsOf(tsconfig: TsConfigResult | null): JitiOptions {
  const { compilerOptions = {} } = tsconfig?.config ?? {};
  const pathsOf = tsconfig && createPathsMatcher(tsconfig);
  const { transform } = createJiti(import.meta.url).options as Required<JitiOptions>;
  return {
    tsconfigPaths: tsconfig?.path ?? false,
    jsx: jsxOf(compilerOptions),
    transform({ filename = '', babel, ...rest }) {
      const placesOf = (stem: string): string[] =>
        stem.startsWith('.') ? [resolve(dirname(filename), stem)] : (pathsOf?.(stem) ?? []);
      return transform({ ...rest, filename, babel: { ...babel, plugins: [findingTsx(placesOf)] } });
    },
    // jiti's cache goes by a file's text alone, and would outlast a change of these options.
    ...(compilerOptions.jsx && { fsCache: false }),
  };
}

function jsxOf({ jsx, jsxFactory, jsxFragmentFactory, jsxImportSource }: TsConfigJson.CompilerOptions): JSXOptions {
  if (jsx !== 'react' && !jsxFactory) return { runtime: 'automatic', importSource: jsxImportSource };
  return { runtime: 'classic', pragma: jsxFactory, pragmaFrag: jsxFragmentFactory };
}

interface Literal {
  node: { value: string };
  key: unknown;
  parent: { callee?: { type: string } };
}

/** A Babel plugin. TypeScript imports `mail.tsx` as `./mail.js`, for which jiti tries only `mail.ts`. */
function findingTsx(placesOf: (stem: string) => string[]): object {
  function StringLiteral({ node, key, parent }: Literal): void {
    if ((key !== 'source' && parent.callee?.type !== 'Import') || !node.value.endsWith('.js')) return;
    const stem = node.value.slice(0, -'.js'.length);
    if (placesOf(stem).some((place) => existsSync(`${place}.tsx`))) node.value = stem;
  }
  // Before jiti's own plugins, which turn the imports into calls.
  const Program = (program: { traverse(visitor: object): void }): void => program.traverse({ StringLiteral });
  return { visitor: { Program } };
}
