import { readFile } from 'node:fs/promises';
import { getBOMEncoding, legacyHookDecode, TextDecoder } from '@exodus/bytes/encoding-lite.js';

/** A file's text: UTF-8, or what its byte-order mark says. Any other encoding is refused, since it could only be guessed. */
export async function readText(path: string): Promise<string> {
  const bytes = await readFile(path);
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    const line = linesOf(legacyHookDecode(bytes)).findIndex((each) => each.includes('\uFFFD')) + 1;
    throw new Error(`${path}:${line}: This line is not UTF-8. Save the file as UTF-8.`, { cause: error });
  }
}

export function linesOf(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}
