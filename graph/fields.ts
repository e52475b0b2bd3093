import { z } from 'zod';
import { listIn, type Change } from './changes.ts';
import { describeIssues, GraphError } from './errors.ts';
import { toJson, type Json } from './json.ts';

interface FieldRules<Value, Written> {
  kind: 'plain' | 'appended' | 'messages' | 'reduced';
  /** The whole value, with its default. */
  value: z.ZodType<Value>;
  /** What a node may write. */
  written: z.ZodType<unknown, Written>;
  merge: (current: Json | undefined, writes: Json[]) => Change;
  /** Each run starts with the default. */
  isPerRun?: boolean;
}

/** One field of a state: what it holds, what may be written to it, and how the writes of a round merge. */
export class Field<Value = unknown, Written = unknown> {
  constructor(readonly rules: FieldRules<Value, Written>) {}
}

export type Fields = Record<string, z.ZodType | Field>;

type ValueOf<F> = F extends Field<infer Value, unknown> ? Value : z.output<F>;
type WrittenTo<F> = F extends Field<unknown, infer Written> ? Written : z.input<F>;

/** The state that these fields describe. */
export type StateOf<F extends Fields> = { readonly [Name in keyof F]: ValueOf<F[Name]> };
/** What a node may return for these fields. */
export type UpdateOf<F extends Fields> = { [Name in keyof F]?: WrittenTo<F[Name]> };

export function toField(declared: z.ZodType | Field): Field {
  if (declared instanceof Field) return declared;
  const merge = (_current: Json | undefined, writes: Json[]): Change => ({ set: writes.at(-1) ?? null });
  return new Field({ kind: 'plain', value: declared, written: declared, merge });
}

/** A list that starts empty. A node returns the items to add. */
export function appended<Item extends z.ZodType>(item: Item): Field<z.output<Item>[], z.input<Item>[]> {
  const list = z.array(item);
  return new Field({
    kind: 'appended',
    value: list.default([]),
    written: list,
    merge: (_current, writes) => ({ append: writes.flatMap(listIn) }),
  });
}

/** A value that `reduce` combines with each write. Without a default, the first write becomes the value. */
export function reduced<Schema extends z.ZodType>(
  schema: Schema,
  reduce: (current: z.output<Schema>, written: z.output<Schema>) => z.output<Schema>,
): Field<z.output<Schema>, z.input<Schema>> {
  function merge(current: Json | undefined, writes: Json[]): Change {
    const values = (current === undefined ? writes : [current, ...writes]) as z.output<Schema>[];
    const result: unknown = values.reduce((sum, written) => reduce(sum, written));
    const { error } = schema.safeParse(result);
    if (error) throw new TypeError(describeIssues(error));
    // A reducer that only extends a list must not make every step store the whole list.
    const extended =
      Array.isArray(current) && Array.isArray(result) && current.every((item, at) => item === result[at]);
    if (extended) return { append: listIn(toJson(result.slice(current.length), 'the result')) };
    return { set: toJson(result, 'the result') };
  }
  const typed = schema as z.ZodType<z.output<Schema>, z.input<Schema>>;
  return new Field({ kind: 'reduced', value: typed, written: typed, merge });
}

/** A field that goes back to its default when a run starts, so that nothing of the last run is left in it. */
export function perRun<F extends z.ZodType | Field>(declared: F): Field<ValueOf<F>, WrittenTo<F>> {
  const { rules } = toField(declared);
  if (rules.kind === 'messages') {
    throw new GraphError('INVALID_GRAPH', 'A conversation outlives its runs, so perRun() cannot take messages().');
  }
  if (rules.value.safeParse(undefined).data === undefined) {
    throw new GraphError('INVALID_GRAPH', 'perRun() needs a field with a default, such as z.int().default(0).');
  }
  return new Field({ ...rules, isPerRun: true }) as Field<ValueOf<F>, WrittenTo<F>>;
}
