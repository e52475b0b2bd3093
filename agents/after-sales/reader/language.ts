import type { Cues, Reading } from './reading.ts';

const BUILT_IN = ['en', 'zh'];

export const baseLanguage = (tag: string): string => tag.replace(/-.*/, '').toLowerCase();

/** Which of the built-in languages and the shop's `own` to answer in. It stays `current` unless the message shows another. */
export async function replyLanguage(
  { language, words, intents, isPlain }: Reading & Cues,
  current: string,
  own: string[],
): Promise<string> {
  const spoken = [...own, ...BUILT_IN];
  const bases = spoken.map(baseLanguage);
  const read = language && baseLanguage(language);
  // The rules take any Latin letters for English, and Japanese for Chinese.
  const isInDoubt = bases.some((base) => !BUILT_IN.includes(base)) && (!read || BUILT_IN.includes(read));
  const isPlainEnglish = read === 'en' && isPlain && !intents.includes('unknown');
  const shown = isInDoubt && !isPlainEnglish ? await detect(words, bases) : read;
  if (shown === baseLanguage(current)) return current;
  return spoken.find((tag) => baseLanguage(tag) === shown) ?? current;
}

async function detect(text: string, among: string[]): Promise<string | undefined> {
  // One word, such as "ok" or "no", is the same in many languages.
  if (!/\p{L}\P{L}+\p{L}|\p{Lo}{2}/u.test(text)) return undefined;
  // Its tables are large, so only a shop that has added a language loads them.
  const { eld } = await import('eld/extrasmall');
  const detector = eld.newInstance();
  detector.setLanguageSubset(among);
  return detector.detect(text).language;
}
