import { chinese } from './chinese.ts';
import { english } from './english.ts';
import { findMentions } from './mentions.ts';
import { Intent, type Language, type Phrasebook, type Reading, type Situation } from './reading.ts';
import { respell } from './spelling.ts';

/** Reads English and Chinese with no model. */
export function readByRules(message: string, situation: Situation = {}): Reading {
  const text = normalise(message);
  const { ambiguous, ...mentions } = findMentions(text, situation);
  const words = englishWords(text);
  const found = [match(english, words, situation), match(chinese, chineseCharacters(text), situation)];

  const intents = Intent.options.filter((intent) => found.some((each) => each.intents.has(intent)));
  const namesUnreadPart = mentions.amount === null && (text.includes('%') || found.some((each) => each.wantsPart));
  return {
    intents: intents.length > 0 ? intents : ['unknown'],
    ...mentions,
    answer: found.find((each) => each.answer)?.answer ?? null,
    inferred: ambiguous || namesUnreadPart || found.some((each) => each.inferred),
    language: languageOf(text, words),
  };
}

interface Match extends Pick<Reading, 'answer' | 'inferred'> {
  intents: Set<Intent>;
  wantsPart: boolean;
}

function match(book: Phrasebook, text: string, { askedFor, refundRequested }: Situation): Match {
  const said = new Set<Intent>();
  const implied = new Set<Intent>();
  let rest = text;
  for (const { intent, phrases, inferred, lastResort } of book.rules) {
    if (lastResort && (said.size + implied.size > 0 || (askedFor && askedFor !== 'wish'))) continue;
    const unmatched = rest.replace(phrases, '.');
    if (intent && unmatched !== rest) (inferred ? implied : said).add(intent);
    rest = unmatched;
  }

  // These two point back at something, so they count only where nothing was named.
  if (said.size === 0 && rest.search(book.followUp) >= 0) said.add(refundRequested ? 'refund_status' : 'query_order');
  const callsOff = said.size === 0 && rest.search(book.callOff) >= 0;
  const declines = callsOff && askedFor === 'confirmation';
  if (callsOff && !declines) implied.add(refundRequested ? 'cancel_refund' : 'apply_refund');

  const isHedged = text.search(book.hedge) >= 0;
  // "But" takes a yes back: "ok, but not yet".
  const agrees = book.yes.test(text) && !isHedged && !/\b(?:but|no|not|dont|wait)\b|[但不别別]|等/.test(text);
  return {
    intents: new Set([...said, ...implied]),
    answer: declines || book.no.test(text) ? 'no' : agrees ? 'yes' : null,
    inferred: isHedged || (implied.has('apply_refund') && !said.has('apply_refund')),
    wantsPart: text.search(book.part) >= 0,
  };
}

/** Full-width forms become plain ones, and invisible characters go. */
const normalise = (message: string): string =>
  message
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\p{Cf}'‘’`]/gu, '')
    .replaceAll('−', '-')
    .replace(/\s+/g, ' ')
    .trim();

const englishWords = (text: string): string =>
  (text.replace(/(?<=[a-z]{5})(?=\d)/g, ' ').match(/[a-z\d]+(?:[.,]\d+)*|[.,;!?。]+/g) ?? [])
    .map((word) => (/\d/.test(word) ? '0' : /[a-z]/.test(word) ? respell(word) : '.'))
    .join(' ');

const chineseCharacters = (text: string): string =>
  text
    .replace(/[ #]/g, '')
    .replace(/[a-z\d]+(?:[.,]\d+)*/g, '0')
    .replace(/[^\p{Script=Han}0]+/gu, '.');

function languageOf(text: string, words: string): Language | null {
  const characters = text.match(/\p{Script=Han}/gu)?.length ?? 0;
  // People write "ok" and "USD" in any language.
  const latin = words.match(/\b(?!(?:ok|usd|cny|rmb)\b)[a-z]{2,}/g)?.length ?? 0;
  if (characters + latin === 0) return null;
  return characters >= latin ? 'zh' : 'en';
}
