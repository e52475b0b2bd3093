import { createHash } from 'node:crypto';

export type Dice = ReturnType<typeof diceOf>;

/** Each run and each fault has dice of its own, so that what they draw does not depend on timing. */
export function diceOf(seed: number, owner: string) {
  let throws = 0;
  const next = () => createHash('sha256').update(`${seed} ${owner} ${throws++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    between: (min: number, max: number) => min + next() * (max - min),
    pick: <Item>(items: readonly Item[]) => items[Math.floor(next() * items.length)] as Item,
    shuffle: <Item>(items: readonly Item[]) =>
      items
        .map((item) => ({ item, rank: next() }))
        .toSorted((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
