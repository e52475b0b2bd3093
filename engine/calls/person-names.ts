/** When two spellings are one name. In doubt they are, since one person must never count as two. */

/** Blind to case, accents, spaces and punctuation. The locale is fixed, so that every process agrees. */
const collator = new Intl.Collator('en', { sensitivity: 'base', ignorePunctuation: true });
/** U+2800, the empty Braille cell, is in neither class. */
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}\u2800]/gu;

/** The collator alone would tell "ı" from its own capital "I", and would count some characters that draw nothing. */
function plainName(name: string): string {
  return name.normalize('NFKC').replaceAll(INVISIBLE, '').toUpperCase();
}

/** An order in which the spellings of one name lie together. */
export function comparePeople(one: string, other: string): number {
  return collator.compare(plainName(one), plainName(other));
}

export function isSamePerson(one: string, other: string): boolean {
  return comparePeople(one, other) === 0;
}
