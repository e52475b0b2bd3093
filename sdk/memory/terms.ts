/**
 * What a text search looks for. Chinese and its neighbours put no spaces between words, and a dictionary would cut a
 * note and a query in different places, so those scripts are searched by characters and pairs of characters.
 */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+/gu;
const WORD = /[\p{L}\p{N}\p{M}]+/gu;
/** Alone, these are in nearly every sentence. */
const EMPTY_WORDS = '的了是我你他她它们在有和与吗呢吧啊不也都就这那个要会把被给用のはがをにでともかへ';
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

/** A single character counts only where it is a word, as 猫 is in 我的猫叫什么, and 么 is not. */
export function termsOfQuery(text: string): Terms {
  const { words, pieces } = termsOf(text, (run) => {
    const segments = Array.from(new Intl.Segmenter('zh', { granularity: 'word' }).segment(run), (each) => each.segment);
    const alone = segments.map((word) => Array.from(word).filter((character) => !EMPTY_WORDS.includes(character)));
    return alone.filter((characters) => characters.length === 1).flat();
  });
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
