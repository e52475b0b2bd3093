// Ways to point at an order without its name. Each gives only a guess, which the customer is asked about.
import { stemmer } from 'stemmer';
import { nameOf } from '../shop/shop.ts';
import type { KnownOrder } from './reading.ts';

const stemsOf = (text: string): string[] => (text.match(/[a-z]{3,}/g) ?? []).map(stemmer);

/** By an item's whole name or, failing that, by what it is: "the socks" for "Wool Socks - Grey". */
export function ordersWithItemIn<Known extends KnownOrder>(text: string, orders: readonly Known[]): Known[] {
  const words = text.toLowerCase();
  const having = (fits: (name: string) => boolean): Known[] =>
    orders.filter(({ items }) => items.some(({ name }) => fits(name.toLowerCase())));
  const byName = having((name) => words.includes(name));
  if (byName.length > 0) return byName;
  const stems = new Set(stemsOf(words));
  return having((name) => stems.has(stemsOf(name.split(/[,(/|]| - | (?:for|with|of|in) /)[0] ?? '').at(-1) ?? ''));
}

const lastNumberOf = (name: string): string | undefined => name.match(/\d+/g)?.at(-1)?.replace(/^0+/, '');

/** People leave out a prefix and its zeros: "123" for ORD-2026-00123. */
export function ordersLike<Known extends KnownOrder>(typed: string, orders: readonly Known[]): Known[] {
  const number = /^\d+$/.test(typed) && lastNumberOf(typed);
  return number ? orders.filter((order) => lastNumberOf(nameOf(order)) === number) : [];
}

const PLACES = ['first|1st|第一', 'second|2nd|第二', 'third|3rd|第三', 'fourth|4th|第四', 'fifth|5th|第五'].map(
  (place) => new RegExp(`^(?:the )?(?:${place})(?: one| order|[个個笔筆单單])?(?:,? please)?[.!。]*$`, 'i'),
);

/** "The second one", as the whole answer to a list. */
export const orderAtPlace = (text: string, offeredIds: readonly string[]): string | undefined =>
  offeredIds[PLACES.findIndex((place) => place.test(text))];
