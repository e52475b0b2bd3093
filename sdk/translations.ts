import { z } from 'zod';

/**
 * What staff read, in other languages: by language tag, from each sentence as you write it to its translation. `{name}`
 * stands for any text, and `{...name}` for text that is translated in turn.
 */
export type Translations = Record<string, Record<string, string>>;

const placeholdersIn = (sentence: string): string =>
  [...new Set(sentence.match(/\{(?:\.{3})?\w+\}/g))].toSorted().join(' ');

/** A translation that dropped a placeholder could hide a sum from its approver. */
const phrasesSchema = z.record(z.string(), z.string()).check(({ value, issues }) => {
  for (const [sentence, translation] of Object.entries(value)) {
    const expected = placeholdersIn(sentence);
    if (placeholdersIn(translation) === expected) continue;
    const message = `the translation must have the same placeholders: ${expected || 'none'}`;
    issues.push({ code: 'custom', path: [sentence], message, input: translation });
  }
});

export const translationsSchema = z.record(
  z.string().regex(/^[a-z]{2,3}(-\w+)*$/, 'must be a language tag such as "zh"'),
  phrasesSchema,
);

/** Where two translate the same sentence, the later counts. */
export function mergedTranslations(lists: (Translations | undefined)[]): Translations {
  const merged: Translations = {};
  for (const [language, phrases] of lists.flatMap((list) => Object.entries(list ?? {})))
    merged[language] = { ...merged[language], ...phrases };
  return merged;
}
