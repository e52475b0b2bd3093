// Reads an intent by likeness: the message goes with the intent whose nearest examples are nearest to it. `unknown` has
// examples like any other, so there is no threshold, and nothing turns on one embedding model's scale of similarity.
import type { Intent } from './reading.ts';

export interface Example {
  intent: Intent;
  vector: readonly number[];
  /** The shop wrote it. It may be the only one of its kind, so it needs no neighbours to agree with it. */
  isOwn: boolean;
}

/** With fewer, one odd example decides. With more, an intent needs many examples of each way to say it. */
const NEIGHBOURS = 3;

export function likenessTo(examples: readonly Example[]): (vector: readonly number[]) => Intent {
  // All of a shop's messages are alike to a model. Taking away what they share leaves what tells them apart.
  const centre = (examples[0]?.vector ?? []).map(
    (_value, at) => examples.reduce((sum, { vector }) => sum + (vector[at] ?? 0), 0) / examples.length,
  );
  const directionOf = (vector: readonly number[]): Float32Array => {
    const centred = Float32Array.from(vector, (value, at) => value - (centre[at] ?? 0));
    const length = Math.sqrt(dot(centred, centred)) || 1;
    return centred.map((value) => value / length);
  };
  const known = examples.map(({ intent, vector, isOwn }) => ({ intent, isOwn, direction: directionOf(vector) }));
  const intents = [...new Set<Intent>(['unknown', ...known.map(({ intent }) => intent)])];

  return (vector) => {
    const asked = directionOf(vector);
    const scores = intents.map((wanted) =>
      known
        .filter(({ intent }) => intent === wanted)
        .flatMap(({ direction, isOwn }) => Array<number>(isOwn ? NEIGHBOURS : 1).fill(dot(direction, asked)))
        .toSorted((one, other) => other - one)
        .slice(0, NEIGHBOURS)
        .reduce((sum, likeness) => sum + likeness, 0),
    );
    return intents[scores.indexOf(Math.max(...scores))] ?? 'unknown';
  };
}

function dot(one: Float32Array, other: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < one.length; at += 1) sum += (one[at] ?? 0) * (other[at] ?? 0);
  return sum;
}
