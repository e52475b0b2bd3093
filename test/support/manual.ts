import { readFileSync } from 'node:fs';

/** The samples of a page of the manual, in order. */
export function samplesOf(page: string, language = 'ts'): string[] {
  return readFileSync(page, 'utf8').match(new RegExp(`(?<=^\`{3}${language}\n).*?(?=^\`{3}$)`, 'gms')) ?? [];
}
