/** Cuts what is stored and what is asked for into the same terms. Stored terms depend on this form. */
import { isPlainObject } from '../../graph/json.ts';
import { termsOfNote } from '../../sdk/memory/terms.ts';

/** An id is one term: its groups of digits would otherwise pass for order numbers. */
const ID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
/** Lists show this much of an id's end. */
const SHORT_ID_LENGTH = 8;
const LONGEST_TERM = 128;
const LONGEST_TEXT = 100_000;
const MOST_TERMS = 10_000;
/** 1999 cents would otherwise be found as order 1999. */
const KEY_OF_SUM = /(amount|cents|price|total)$/i;

/** No word has a colon, so no search can ask for this. */
export function tenantTerm(tenant: string): string {
  return `tenant:${tenant}`;
}

export function termsOfText(text: string): string[] {
  const ids = (text.match(ID) ?? []).map((id) => id.toLowerCase());
  const { words, pieces } = termsOfNote(text.replaceAll(ID, ' '));
  const shortened = (word: string): string =>
    word.length > LONGEST_TERM ? Array.from(word).slice(0, LONGEST_TERM).join('') : word;
  return [...ids, ...ids.map((id) => id.slice(-SHORT_ID_LENGTH)), ...words.map(shortened), ...pieces];
}

/** Of every text and number in a value, in order, up to a limit. Keys, sums and attached files are left out. */
export function termsOfValue(value: unknown): string[] {
  const terms = new Set<string>();
  for (const each of within(value)) {
    if (typeof each !== 'number' && (typeof each !== 'string' || /^data:\w+\//.test(each))) continue;
    for (const term of termsOfText(String(each).slice(0, LONGEST_TEXT))) {
      if (terms.add(term).size === MOST_TERMS) return [...terms];
    }
  }
  return [...terms];
}

/** The contents of the user's messages, wherever in an input they are. */
export function userMessagesIn(input: unknown): unknown[] {
  return [...within(input)].flatMap((each) => (isPlainObject(each) && each.role === 'user' ? [each.content] : []));
}

/** A value and all that it holds, but for sums. It keeps its own stack, since a payload may be nested deeper than calls can be. */
function* within(value: unknown): Generator {
  for (const stack = [value]; stack.length > 0;) {
    const next = stack.pop();
    yield next;
    if (typeof next === 'object' && next !== null)
      for (const [key, each] of Object.entries(next).toReversed())
        if (typeof each !== 'number' || !KEY_OF_SUM.test(key)) stack.push(each);
  }
}
