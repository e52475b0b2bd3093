import { distance } from 'fastest-levenshtein';

const wordsOf = (text: string): readonly string[] => text.trim().split(/\s+/);

/** The words that the English rules turn on. No other word is worth correcting. */
const KEYWORDS = wordsOf(`
  refund refunds refunded refunding reimburse reimbursed reimbursement reimbursements rebate rebates
  compensation compensations restitution restitutions money return returned returning
  cancel canceling cancelling cancellation withdraw exchange replace replacement policy
  order orders purchase parcel package shipment delivery delivered status track tracking locate arrive arrival
  receive received delayed where when broken damaged defective faulty
  talk talking speak speaking chat contact contacting human agent person operator someone somebody assistant
  representative customer support service want dont shipping warranty guarantee`);

/** Real words that lie one slip from a keyword. */
const LOOKALIKES = wordsOf(`
  cancer older odder trace trick truck tack tracing trucking tacking relate rebase rebake monkey police
  states statue sneak steak spark sneaking taking tanking walking contract contracting contracts broker
  were whose whence deliver delivers receiver receives serving locale located arrives arrived ordered purchased
  purchases packages parcels returns replaced replaces exchanged exchanges cancels withdrawn withdrawal
  damage damages persons agents humans customers services supports speaks tracks tracked contacts
  assistance compensating restriction restrictions cancelled canceled
  shopping slipping skipping sipping snipping warrant guaranteed guarantees`);

/** Short words that get stuck to a keyword when a space is missed. */
const FILLERS = wordsOf('i a an to my of the this for me u it with and is');

const isSwapOf = (word: string, keyword: string): boolean => {
  const at = word.split('').findIndex((letter, index) => letter !== keyword[index]);
  return at >= 0 && word.slice(0, at) + word.charAt(at + 1) + word.charAt(at) + word.slice(at + 2) === keyword;
};

function isTypoOf(word: string, keyword: string): boolean {
  if (Math.abs(word.length - keyword.length) > 2) return false;
  if (isSwapOf(word, keyword)) return true;
  // One changed letter turns most short words into other real words, and so does a changed first letter.
  if (keyword.length < 5) return word.replace(/(.)\1/, '$1') === keyword;
  if (keyword.length >= 10) return distance(word, keyword) <= 2;
  return word[0] === keyword[0] && distance(word, keyword) === 1;
}

function unstick(word: string): string | undefined {
  for (const filler of FILLERS) {
    const [head, tail] = [word.slice(0, -filler.length), word.slice(filler.length)];
    if (word.startsWith(filler) && KEYWORDS.includes(tail)) return `${filler} ${tail}`;
    if (word.endsWith(filler) && KEYWORDS.includes(head)) return `${head} ${filler}`;
  }
  return undefined;
}

/** Mends a mistyped keyword ("refnud", "thisorder"), and leaves every other lower-case word as it is. */
export function respell(word: string): string {
  if (word.length < 4 || KEYWORDS.includes(word) || LOOKALIKES.includes(word)) return word;
  return unstick(word) ?? KEYWORDS.find((keyword) => isTypoOf(word, keyword)) ?? word;
}
