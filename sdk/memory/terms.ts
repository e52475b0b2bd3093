/**
 * What a text search looks for. Chinese and its neighbours put no spaces between words, and a dictionary would cut a
 * note and a query in different places, so those scripts are searched by characters and pairs of characters.
 */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+/gu;
const HAN = /\p{sc=Han}/gu;
const WORD = /[\p{L}\p{N}\p{M}]+/gu;
/** Alone, these are in nearly every sentence. */
const EMPTY_WORDS = '的了是我你他她它们在有和与吗呢吧啊不也都就这那个要会把被给用什么怎哪';
/** Of each kind. Every term costs a look-up. */
const MOST_QUERY_TERMS = 48;

export interface Terms {
  /** For PostgreSQL to reduce to their stems. */
  words: string[];
  /** To be matched as they are. */
  pieces: string[];
}

export function termsOfNote(text: string): Terms {
  return termsOf(text, (run) => Array.from(run));
}

/** One Han character can be a word, as 猫 is in 我的猫叫什么. One of the other scripts is, only where it stands alone. */
export function termsOfQuery(text: string): Terms {
  const { words, pieces } = termsOf(text, (run) =>
    run.length === 1 ? [run] : (run.match(HAN) ?? []).filter((character) => !EMPTY_WORDS.includes(character)),
  );
  return { words: words.slice(0, MOST_QUERY_TERMS), pieces: pieces.slice(0, MOST_QUERY_TERMS) };
}

function termsOf(text: string, singlesOf: (run: string) => string[]): Terms {
  const plain = text.normalize('NFKC').toLowerCase();
  const pieces = (plain.match(UNSPACED) ?? []).flatMap((run) => {
    const characters = Array.from(run);
    return [...singlesOf(run), ...characters.slice(1).map((character, at) => `${characters[at]}${character}`)];
  });
  return { words: [...new Set(plain.replaceAll(UNSPACED, ' ').match(WORD))], pieces: [...new Set(pieces)] };
}
