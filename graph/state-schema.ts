import { z } from 'zod';
import { listIn, type Changes, type State } from './changes.ts';
import { describeIssues, GraphError, messageOf } from './errors.ts';
import { Field, toField, type Fields } from './fields.ts';
import { deepFreeze, isPlainObject, toJson, type Json, type JsonObject } from './json.ts';
import { didYouMean } from './suggest.ts';

/** A validated write to some fields. */
export type Update = JsonObject;

/** What one step wrote. A nested graph writes several updates, in order; any other node at most one. */
export interface Writes {
  node: string;
  updates: Update[];
}

/** The fields of a graph at run time: validates what is written, and merges it into changes. */
export class StateSchema {
  readonly fields: ReadonlyMap<string, Field>;

  constructor(declared: Fields) {
    const fields = Object.entries(declared).map(([name, field]): [string, Field] => {
      if (name in Object.prototype) {
        throw new GraphError('INVALID_GRAPH', `"${name}" cannot name a state field, because every object has it.`);
      }
      if (!(field instanceof z.ZodType || field instanceof Field)) {
        throw new GraphError('INVALID_GRAPH', `State field "${name}" must be a zod schema, such as z.string().`);
      }
      return [name, toField(field)];
    });
    this.fields = new Map(fields);
    try {
      this.missingDefaults({});
    } catch (error) {
      throw new GraphError('INVALID_GRAPH', `A default of the state cannot be stored: ${messageOf(error)}.`);
    }
  }

  get messageFields(): string[] {
    return [...this.fields].filter(([, field]) => field.rules.kind === 'messages').map(([name]) => name);
  }

  /** The defaults of the fields that this state lacks. */
  missingDefaults(state: State): State {
    const defaults: JsonObject = {};
    for (const [name, field] of this.fields) {
      const initial = Object.hasOwn(state, name) ? undefined : field.rules.value.safeParse(undefined).data;
      if (initial !== undefined) defaults[name] = deepFreeze(toJson(initial, name));
    }
    return defaults;
  }

  /** The same object, if it lacks none. */
  withDefaults(state: State): State {
    const missing = this.missingDefaults(state);
    return Object.freeze(Object.keys(missing).length === 0 ? state : { ...missing, ...state });
  }

  /** The defaults of those fields that last for one run, and that this state holds something else in. */
  resetsFor(state: State): State | undefined {
    const perRun = [...this.fields].filter(([, { rules }]) => rules.isPerRun);
    const resets = perRun
      .map(([name, { rules }]): [string, Json] => [name, deepFreeze(toJson(rules.value.parse(undefined), name))])
      .filter(([name, initial]) => JSON.stringify(initial) !== JSON.stringify(state[name]));
    return resets.length > 0 ? Object.fromEntries(resets) : undefined;
  }

  /** `author` opens the error's sentence, as in `Node "review"`. */
  parseUpdate(update: unknown, author: string): Update {
    const invalid = (why: string): GraphError => new GraphError('INVALID_UPDATE', `${author} ${why}`);
    if (!isPlainObject(update)) throw invalid('must give an object of state fields.');
    const parsed = Object.entries(update).map(([name, value]): [string, Json] => {
      const field = this.fields.get(name);
      if (!field) throw invalid(`sets "${name}", which is not a state field.${didYouMean(name, this.fields.keys())}`);
      if (value === undefined)
        throw invalid(`sets "${name}" to undefined. Leave the field out, or clear it with null.`);
      try {
        return [name, parseValue(field.rules.written, value, name)];
      } catch (error) {
        throw invalid(`gives "${name}" an invalid value (${messageOf(error)}).`);
      }
    });
    return Object.fromEntries(parsed);
  }

  /** Checks a whole state that other code stored, and drops the fields that this graph does not have. */
  parseState(state: unknown): State {
    const stored = isPlainObject(state) ? state : {};
    const known = [...this.fields].filter(([name]) => stored[name] !== undefined);
    const parsed = known.map(([name, field]) => [name, parseValue(field.rules.value, stored[name], name)]);
    return this.withDefaults(deepFreeze(Object.fromEntries(parsed) as JsonObject));
  }

  /** Merges the writes of one round, in the order given. */
  merge(state: State, steps: Writes[]): Changes {
    const changes: Changes = {};
    for (const [name, { rules }] of this.fields) {
      const writers = steps.filter((step) => step.updates.some((update) => Object.hasOwn(update, name)));
      const [first, second] = writers;
      if (!first) continue;
      if (second && rules.kind === 'plain') {
        const both = `Nodes "${first.node}" and "${second.node}" both set "${name}" in one round.`;
        throw new GraphError('CONFLICTING_UPDATES', `${both} Declare it with appended() or reduced() to merge them.`);
      }
      const writes = writers.flatMap((step) => step.updates.map((update) => update[name]));
      try {
        changes[name] = rules.merge(
          state[name],
          writes.filter((value) => value !== undefined),
        );
      } catch (error) {
        const why = `The reducer of "${name}" failed on the update of node "${first.node}" (${messageOf(error)}).`;
        throw new GraphError('INVALID_UPDATE', why);
      }
    }
    return changes;
  }

  /** A step's updates as one object, for showing. */
  combine(updates: Update[]): Update {
    const combined: Update = {};
    for (const [name, value] of updates.flatMap((update) => Object.entries(update))) {
      const kind = this.fields.get(name)?.rules.kind;
      const isList = kind === 'appended' || kind === 'messages';
      combined[name] = isList ? [...listIn(combined[name]), ...listIn(value)] : value;
    }
    return combined;
  }
}

function parseValue(schema: z.ZodType, value: unknown, name: string): Json {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new TypeError(describeIssues(parsed.error, name));
  return toJson(parsed.data, name);
}
