/**
 * A call's arguments are approved and recorded as JSON, after the tool's schema has parsed them. Where the schema makes
 * what JSON cannot hold, such as a date, they are recorded as they were given, and parsed for each of the tool's functions.
 */
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { describeIssues, messageOf } from '../graph/errors.ts';
import { isPlainObject, toJson, type Json } from '../graph/json.ts';

const BEYOND_JSON = ['date', 'bigint', 'map', 'set'];
/** The options of a tool that have no function of its arguments. */
const WITHOUT_ARGUMENTS = ['input', 'output', 'backup', 'tool', 'forModel'];

const known = new WeakMap<z.ZodType, boolean>();

/**
 * For an input that stands for a JSON Schema: its arguments with that schema's defaults. A call is judged and compared with
 * them, but recorded and sent without, since an update may take a field that is left out as one to keep.
 */
export const impliedDefaults = new WeakMap<z.ZodType, (args: unknown) => unknown>();

/** Asked at the first call, since a recursive schema may not be whole when its tool is defined. */
function goesBeyondJson(input: z.ZodType): boolean {
  if (!known.has(input)) {
    const types = new Set<string>();
    const override = ({ zodSchema }: { zodSchema: z.core.$ZodTypes }): unknown => types.add(zodSchema._zod.def.type);
    try {
      z.toJSONSchema(input, { unrepresentable: 'any', override });
    } catch {
      // A schema that cannot be described may still give JSON, and the call finds out.
    }
    known.set(
      input,
      BEYOND_JSON.some((type) => types.has(type)),
    );
  }
  return known.get(input) === true;
}

/** Throws a `TypeError` that says why, if they do not fit or cannot be recorded. */
export function recordedArguments(input: z.ZodType, given: unknown): Json {
  const parsed = parse(input, given);
  if (goesBeyondJson(input)) {
    const recorded = toJson(JSON.parse(JSON.stringify(given)), 'arguments');
    if (isDeepStrictEqual(input.safeParse(recorded).data, parsed)) return recorded;
    throw new TypeError(
      "They are recorded as JSON, from which the tool's schema must make the same again. Use z.coerce.date() for a date, and no default that varies.",
    );
  }
  try {
    return toJson(parsed, 'arguments');
  } catch (error) {
    const advice =
      "If the tool's schema converts it, name the type after the transform, as in .pipe(z.date()), or convert it in run.";
    throw new TypeError(`${messageOf(error)}. ${advice}`, { cause: error });
  }
}

/** A tool's definition, with each function of its arguments made to take them as they were recorded. */
export function takingRecordedArguments<Options extends object>(input: z.ZodType, definition: Options): Options {
  return convertingArguments(definition, (recorded) => (goesBeyondJson(input) ? parse(input, recorded) : recorded));
}

/** Options of a tool, whose functions are each given the arguments after `convert`. */
export function convertingArguments<Options extends object>(
  options: Options,
  convert: (args: unknown) => unknown,
): Options {
  function adapted(name: string, option: unknown): unknown {
    if (WITHOUT_ARGUMENTS.includes(name)) return option;
    if (isPlainObject(option)) return convertingArguments(option, convert);
    if (typeof option !== 'function') return option;
    return (args: unknown, ...rest: unknown[]) => {
      const result: unknown = option(convert(args), ...(name === 'editable' ? rest.map(convert) : rest));
      // A policy that is worked out may have an `editable` of its own.
      return name === 'approval' && isPlainObject(result) ? convertingArguments(result, convert) : result;
    };
  }
  return Object.fromEntries(Object.entries(options).map(([name, option]) => [name, adapted(name, option)])) as Options;
}

function parse(input: z.ZodType, given: unknown): unknown {
  const { data, error } = input.safeParse(given);
  if (error) throw new TypeError(describeIssues(error));
  return data;
}
