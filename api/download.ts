/** Sends a long list as a file, a page at a time. */
import { once } from 'node:events';
import { stringify } from 'csv-stringify/sync';
import type { RouteContext } from './route.ts';

export interface Format {
  extension: string;
  mediaType: string;
  write(rows: object[], isFirst: boolean): string;
}

export const JSON_LINES: Format = {
  extension: 'jsonl',
  mediaType: 'application/x-ndjson',
  write: (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join(''),
};

export function csvOf(columns: string[]): Format {
  return {
    extension: 'csv',
    mediaType: 'text/csv',
    write: (rows, isFirst) =>
      stringify(rows, {
        columns,
        header: isFirst,
        // Excel reads UTF-8 only when it is told so.
        bom: isFirst,
        // A negative number is no formula, and must stay a number.
        cast: { boolean: String, number: (value) => ({ value: String(value), escape_formulas: false }) },
        escape_formulas: true,
        // Where the separator is a semicolon or a tab, bare text could otherwise begin a cell of its own.
        quoted_string: true,
      }),
  };
}

export async function download(
  { response, signal }: Pick<RouteContext, 'response' | 'signal'>,
  name: string,
  format: Format,
  pages: AsyncIterable<object[]>,
): Promise<void> {
  for await (const rows of pages) {
    // An export that is cut short must not look complete.
    if (signal.aborted) return void response.destroy();
    const isFirst = !response.headersSent;
    if (isFirst) response.attachment(`${name}.${format.extension}`).type(`${format.mediaType}; charset=utf-8`);
    if (!response.write(format.write(rows, isFirst))) await once(response, 'drain', { signal }).catch(() => {});
  }
  response.end();
}
