import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

export const { version: VERSION } = require('holdpoint/package.json') as { version: string };

/** A path from the package's root, which is the same for the source and for the build. */
export function packagePath(path: string): string {
  return join(dirname(require.resolve('holdpoint/package.json')), path);
}
