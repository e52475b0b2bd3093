import { readFileSync } from 'node:fs';

/** The TypeScript samples of a page of the manual, in order. */
export function samplesOf(page: string): string[] {
  return readFileSync(page, 'utf8').match(/(?<=^```ts\n).*?(?=^```$)/gms) ?? [];
}
