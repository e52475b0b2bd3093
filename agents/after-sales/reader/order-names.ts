// Finds the customer's real ids and numbers in a message. An id may be any text, so nothing here knows what one looks like.
import { nameOf } from '../shop/shop.ts';
import type { KnownOrder, Situation } from './reading.ts';
import { clean, type Span, type Token } from './tokens.ts';

export interface NameFound extends Span {
  /** Several, where the text fits more than one order. */
  orderIds: string[];
  isSure: boolean;
}

interface Name {
  order: KnownOrder;
  /** Without a leading "#" and the like. */
  text: string;
}

/** How well the message spells a name. */
const FIT = { sameCharacters: 0, sameParts: 1, otherCase: 2, exact: 3 };
/** The widest gap within a name, as in "gid://shopify" or "ORD - 12". */
const MAX_GAP = 8;

const partsOf = (text: string): string[] => text.toLowerCase().match(/\p{L}+|\d+/gu) ?? [];
const keyOf = (text: string): string => partsOf(text).join('');

function fitOf(typed: string, name: string): number | undefined {
  if (typed === name) return FIT.exact;
  if (typed.toLowerCase() === name.toLowerCase()) return FIT.otherCase;
  if (/\p{Sc}/u.test(typed)) return undefined;
  const hasLetters = /\p{L}/u.test(name);
  if (partsOf(typed).join(' ') === partsOf(name).join(' ')) return hasLetters ? FIT.sameParts : FIT.sameCharacters;
  // Or "12.34" would be order 1234.
  return hasLetters || /^\d+$/.test(typed) ? FIT.sameCharacters : undefined;
}

/** Has each beginning of a key too, with no names, so that a search stops as soon as it leads nowhere. */
function indexOf(orders: readonly KnownOrder[]): Map<string, Name[]> {
  const index = new Map<string, Name[]>();
  for (const order of orders) {
    for (const name of order.number ? [order.id, order.number] : [order.id]) {
      const text = /[\p{L}\d](?:.*[\p{L}\d])?/u.exec(clean(name))?.[0] ?? '';
      const key = keyOf(text);
      for (let length = 1; length <= key.length; length += 1)
        if (!index.has(key.slice(0, length))) index.set(key.slice(0, length), []);
      index.get(key)?.push({ order, text });
    }
  }
  return index;
}

/** By where it starts, the longest name that begins at each token. */
export function findOrderNames(
  text: string,
  tokens: Token[],
  { orders = [], askedFor }: Situation,
): Map<number, NameFound> {
  const index = indexOf(orders);

  function nameAt(span: Span, names: Name[]): (NameFound & { fit: number }) | undefined {
    const typed = text.slice(span.start, span.end);
    const fitting = names.flatMap(({ order, text: name }) => {
      const fit = fitOf(typed, name);
      return fit === undefined ? [] : { order, fit };
    });
    if (fitting.length === 0) return undefined;
    const fit = Math.max(...fitting.map((each) => each.fit));
    const best = fitting.filter((each) => each.fit === fit).map(({ order }) => order);
    // One order's id may be another's number. A "#" tells them apart, and so does answering with a name that was offered.
    const hash = text[span.start - 1] === '#' ? '#' : '';
    const shown = hash || askedFor === 'order' ? best.filter((order) => nameOf(order) === hash + typed) : [];
    const orderIds = [...new Set((shown.length > 0 ? shown : best).map(({ id }) => id))];
    return { ...span, orderIds, fit, isSure: orderIds.length === 1 && fit >= FIT.sameParts };
  }

  const found = tokens.map(({ start }, first) => {
    const names: (NameFound & { fit: number })[] = [];
    let [key, end] = ['', start];
    for (let at = first, token = tokens[at]; token && token.start - end <= MAX_GAP; token = tokens[++at]) {
      [key, end] = [key + keyOf(token.text), token.end];
      const candidates = index.get(key);
      if (!candidates) break;
      const name = nameAt({ start, end }, candidates);
      if (name) names.push(name);
    }
    return names;
  });

  return new Map(
    found.flatMap((names, first) => {
      const longest = names.at(-1);
      if (!longest) return [];
      if (longest.fit >= FIT.otherCase) return [[longest.start, longest]];
      // "order 12" is a loose spelling of "order-12", and may also hold the exact name of order 12.
      const within = found.slice(first, first + longest.end - longest.start).flat();
      const orderIds = [...new Set(within.flatMap((name) => (name.end <= longest.end ? name.orderIds : [])))];
      return [[longest.start, { ...longest, orderIds, isSure: longest.isSure && orderIds.length === 1 }]];
    }),
  );
}
