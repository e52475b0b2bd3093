import { deepFreeze, type Json, type JsonObject } from './json.ts';

export type State = Readonly<JsonObject>;

/** An item of a list that merges by id. One marked `remove` deletes the item with its id. */
export type Identified = JsonObject & { id: string };

/** What happened to one field, with its reducer already applied: reading it back needs none of the agent's code. */
export type Change = { set: Json } | { append: Json[] } | { merge: Identified[] };
export type Changes = Record<string, Change>;

/** Applies rounds of changes in order. A list is copied once, however many of the rounds append to it. */
export function applyChanges(state: State, rounds: Changes[]): State {
  const next = { ...state };
  const copies = new Map<string, Json[]>();
  for (const [field, change] of rounds.flatMap((changes) => Object.entries(deepFreeze(changes)))) {
    if ('append' in change) {
      const list = copies.get(field) ?? [...listIn(next[field])];
      for (const item of change.append) list.push(item);
      copies.set(field, list);
      next[field] = list;
    } else {
      next[field] = 'set' in change ? change.set : mergeById(listIn(next[field]) as Identified[], change.merge);
      copies.delete(field);
    }
  }
  for (const value of Object.values(next)) Object.freeze(value);
  return Object.freeze(next);
}

export function listIn(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function mergeById(current: Identified[], items: Identified[]): Identified[] {
  const byId = new Map(current.map((item) => [item.id, item]));
  for (const item of items) {
    if (item.remove === true) byId.delete(item.id);
    else byId.set(item.id, item);
  }
  return [...byId.values()];
}

/** What the changes wrote, by field. */
export function writtenBy(changes: Changes): JsonObject {
  const written = (change: Change): Json =>
    'set' in change ? change.set : 'append' in change ? change.append : change.merge;
  return Object.fromEntries(Object.entries(changes).map(([field, change]) => [field, written(change)]));
}
