// Applies each language's phrasebook to a text. Both always apply, because customers mix the two.
import { chinese } from './chinese.ts';
import { english } from './english.ts';
import type { Cues, Intent, Phrasebook, Reading, Situation } from './reading.ts';
import { respell } from './spelling.ts';

export interface Match extends Pick<Reading, 'answer' | 'inferred'>, Pick<Cues, 'isPlain'> {
  intents: Set<Intent>;
  /** No words are left that the phrasebook cannot account for. */
  saysNoMore: boolean;
  shows(sign: keyof Phrasebook['signs']): boolean;
}

/** Takes text that `clean` has been over. */
export function match(text: string, situation: Situation): Match {
  const found = [
    matchBook(english, englishWords(text), situation),
    matchBook(chinese, chineseCharacters(text), situation),
  ];
  // Neither phrasebook sees the words of a third script.
  const saysNoMore = found.every((each) => each.saysNoMore) && !/(?![a-z\p{Script=Han}])\p{L}/iu.test(text);
  const answer = found.find((each) => each.answer)?.answer ?? null;
  return {
    intents: new Set(found.flatMap((each) => [...each.intents])),
    // Any further words may take a yes back: "ok, let me think about it".
    answer: answer === 'yes' && !saysNoMore ? null : answer,
    inferred: found.some((each) => each.inferred),
    saysNoMore,
    isPlain: saysNoMore || found.some((each) => each.isPlain),
    shows: (sign) => found.some((each) => each.shows(sign)),
  };
}

function matchBook(book: Phrasebook, text: string, situation: Situation): Match {
  const { askedFor, refundRequested, withdrawalOffered } = situation;
  const said = new Set<Intent>();
  const implied = new Set<Intent>();
  let rest = text;
  let isPlain = false;
  for (const { intent, phrases, inferred, lastResort } of book.rules) {
    if (lastResort && (said.size + implied.size > 0 || (askedFor && askedFor !== 'wish'))) continue;
    const unmatched = rest.replace(phrases, '.');
    if (intent && unmatched !== rest) (inferred ? implied : said).add(intent);
    if (intent && unmatched !== rest && !inferred && !lastResort) isPlain = true;
    rest = unmatched;
  }

  // These two point back at something, so they count only where nothing was named.
  if (said.size === 0 && rest.search(book.followUp) >= 0) said.add(refundRequested ? 'refund_status' : 'query_order');
  const callsOff = said.size === 0 && rest.search(book.callOff) >= 0;
  const declines = callsOff && askedFor === 'confirmation' && !withdrawalOffered;
  if (callsOff && !declines) implied.add(refundRequested || withdrawalOffered ? 'cancel_refund' : 'apply_refund');

  const isHedged = text.search(book.hedge) >= 0;
  const agrees = book.yes.test(text) && !isHedged && text.search(book.signs.farewell) < 0;
  const { thanks, farewell, approval } = book.signs;
  const unread = [thanks, farewell, approval, book.filler].reduce((left, known) => left.replace(known, '.'), rest);
  return {
    intents: new Set([...said, ...implied]),
    answer: declines || book.no.test(text) ? 'no' : agrees ? 'yes' : null,
    inferred: isHedged || (implied.has('apply_refund') && !said.has('apply_refund')),
    isPlain: isPlain || (Boolean(refundRequested) && (callsOff || said.has('refund_status'))),
    saysNoMore: !/\p{L}/u.test(unread),
    shows: (sign) => text.search(book.signs[sign]) >= 0,
  };
}

export const englishWords = (text: string): string =>
  (
    text
      .toLowerCase()
      .replaceAll("'", '')
      .replace(/(?<=[a-z]{5})(?=\d)/g, ' ')
      .match(/[a-z\d]+(?:[.,]\d+)*|[.,;!?。]+/g) ?? []
  )
    .map((word) => (/\d/.test(word) ? '0' : /[a-z]/.test(word) ? respell(word) : '.'))
    .join(' ');

const chineseCharacters = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[ #']/g, '')
    .replace(/[a-z\d]+(?:[.,]\d+)*/g, '0')
    .replace(/[^\p{Script=Han}0]+/gu, '.');
