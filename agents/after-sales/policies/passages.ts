// The shop's own text, cut into passages. A question is answered with one of them, whole and word for word, or not at all.
import { termsOf, TOPICS } from './terms.ts';

export interface Passage {
  text: string;
  /** With those of its heading. */
  terms: string[];
}

/** A blank line, or a line break that is not in the middle of a sentence. */
const PASSAGE_END = /\n\s*\n|(?<=[.!?:。！？：]|^#.*)[ \t]*\n|\n(?=[ \t]*(?:[-*•#]|\d+[.)] ))/m;
const BULLET = /^(?:[-*•]|\d+[.)]) /;
/** Markdown's, a short line with no full stop and no figure, or a question as in an FAQ. */
const HEADING = /^#|^[^\d.!。！:：]{1,30}[:：]?$|^[^.!。！]*[?？]$/;
const DESTINATION =
  /(?:\b(?:ship|deliver|send|post)\w*(?: \w+){0,2} to (?:the )?|[寄发發送][到往])((?:(?:new|south|north|united|saudi) )?[a-z]+|\p{Script=Han}{2,5}?(?=[吗嗎要需多的]|\P{L}|$))/iu;
const INTRODUCTION = /[:：]$/;

export function passagesOf(document: string): Passage[] {
  const parts = document
    .replaceAll('\r', '')
    .split(PASSAGE_END)
    .map((part) => part.replace(/\s+/g, ' ').trim())
    .filter(Boolean);
  const passages: { heading: string; text: string; isList: boolean }[] = [];
  let heading = '';
  for (const [at, part] of parts.entries()) {
    const [last, next] = [passages.at(-1), parts[at + 1]];
    // "We do not take back:" and its list mean nothing apart.
    const isList = INTRODUCTION.test(part) && BULLET.test(next ?? '');
    if (BULLET.test(part) && last?.isList && last.heading === heading) last.text += ` ${part}`;
    else if (HEADING.test(part) && !BULLET.test(part) && !isList && next) heading = part;
    else passages.push({ heading, text: part.replace(BULLET, ''), isList });
  }
  return passages.map((passage) => {
    // In an FAQ, "Yes, always." needs its question.
    const text = /[?？]$/.test(passage.heading)
      ? `${passage.heading.replace(/^#+ /, '')} ${passage.text}`
      : passage.text;
    return { text, terms: termsOf(`${passage.heading} ${passage.text}`) };
  });
}

/** Of a message that chats and then asks, only the questions count. No policy names "my kettle", so that goes too. */
export function termsAsked(message: string): string[] {
  const questions = message.split(/(?<=[.!?。！？])/).filter((sentence) => /[?？]/.test(sentence));
  const asked = questions.length > 0 ? questions.join(' ') : message;
  return [...new Set(termsOf(asked.replace(/\b(?:on|for|return) my \w+/gi, (words) => words.replace(/\w+$/, ''))))];
}

/**
 * A passage answers if it has each topic and the destination of the question, and more than half of its terms. So one
 * about delivery does not answer "Do you deliver on Sundays?" unless it speaks of Sundays.
 */
export function findPassage(passages: readonly Passage[], message: string): Passage | undefined {
  const asked = termsAsked(message);
  const place = DESTINATION.exec(message)?.[1] ?? '';
  const destination = termsOf(place).filter((term) => asked.includes(term));
  const found = bestFor(passages, asked, destination);
  if (found || !isCountry(place)) return found;
  // "We do not ship abroad" answers for every country that the text does not name.
  return bestFor(passages, [...asked.filter((term) => !destination.includes(term)), 'ABROAD'], ['ABROAD']);
}

function bestFor(passages: readonly Passage[], asked: string[], destination: string[]): Passage | undefined {
  const needed = [...asked.filter((term) => TOPICS.includes(term) || term === 'PAYOUT'), ...destination];
  const answers = passages
    .map((passage) => ({
      passage,
      shared: asked.filter((term) => passage.terms.includes(term)).length,
      isOnTopic: Number(asked.includes(mainTopicOf(passage))),
    }))
    .filter(({ passage, shared }) => shared * 2 > asked.length && needed.every((term) => passage.terms.includes(term)));
  return answers.toSorted((one, other) => other.shared - one.shared || other.isOnTopic - one.isOnTopic)[0]?.passage;
}

function mainTopicOf({ terms }: Passage): string {
  const counts = TOPICS.map((topic) => terms.filter((term) => term === topic).length);
  return TOPICS[counts.indexOf(Math.max(...counts))] ?? '';
}

function isCountry(name: string): boolean {
  if (!name) return false;
  const letters = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ'.split('');
  const codes = letters.flatMap((first) => letters.map((second) => first + second));
  const regions = new Intl.DisplayNames(/\p{Script=Han}/u.test(name) ? 'zh' : 'en', {
    type: 'region',
    fallback: 'none',
  });
  return codes.some((code) => regions.of(code)?.toLowerCase() === name.toLowerCase());
}
