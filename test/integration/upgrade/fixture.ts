// A fixture is one Brotli file: a line of JSON, then the bytes of the files that it lists.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { packagePath } from '../../../runtime/package.ts';

const FOLDER = packagePath('test/integration/upgrade/fixtures');

export type Stack = 'embedded' | 'servers';

/** By their paths. A folder's path ends in a slash. */
export type Files = Map<string, Buffer>;

export interface Fixture {
  commit: string;
  /** When the released code was killed, in milliseconds since the epoch. */
  writtenAt: number;
  /** By scenario. */
  notes: Record<string, unknown>;
  /** What the released code answered, by path. */
  views: Record<string, unknown>;
  auditHead: string;
  webhookUrl: string;
  files: Files;
}

export function storedFormats(): string[] {
  return [...new Set(readdirSync(FOLDER).flatMap((name) => /^format-(\d+)-/.exec(name)?.[1] ?? []))];
}

const pathOf = (format: string, stack: Stack): string => join(FOLDER, `format-${format}-${stack}.br`);

/** Refuses a fixture that holds any of the `forbidden` texts. Returns its path. */
export function writeFixture(format: string, stack: Stack, { files, ...rest }: Fixture, forbidden: string[]): string {
  const sizes = [...files].map(([path, bytes]) => [path, bytes.length]);
  const whole = Buffer.concat([Buffer.from(`${JSON.stringify({ ...rest, sizes })}\n`), ...files.values()]);
  const found = forbidden.find((text) => whole.includes(text));
  if (found) throw new Error(`The ${stack} fixture would hold "${found}".`);
  // A data folder has three near copies of PostgreSQL's catalog, which only a wide window finds.
  const params = { [constants.BROTLI_PARAM_QUALITY]: 10, [constants.BROTLI_PARAM_LGWIN]: 24 };
  writeFileSync(pathOf(format, stack), brotliCompressSync(whole, { params }));
  return pathOf(format, stack);
}

export function readFixture(format: string, stack: Stack): Fixture {
  const whole = brotliDecompressSync(readFileSync(pathOf(format, stack)));
  let offset = whole.indexOf('\n') + 1;
  const { sizes, ...rest } = JSON.parse(whole.toString('utf8', 0, offset)) as Omit<Fixture, 'files'> & {
    sizes: [string, number][];
  };
  return { ...rest, files: new Map(sizes.map(([path, size]) => [path, whole.subarray(offset, (offset += size))])) };
}
