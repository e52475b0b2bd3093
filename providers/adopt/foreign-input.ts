import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { isPlainObject, toJson } from '../../graph/json.ts';
import { impliedDefaults } from '../../sdk/tool-arguments.ts';
import { ofJsonSchema, type ForeignSchema, type Parsed } from './foreign-schema.ts';

/**
 * The `input` of an adopted tool. Its framework parses the arguments when it runs, so they are recorded in a form that
 * can be parsed again: with their defaults and without strays if that changes nothing more, and else as they were given.
 */
export function foreignInput(schema: ForeignSchema): z.ZodType {
  const { jsonSchema } = schema;
  let byJsonSchema: ForeignSchema | undefined;

  function recorded(given: unknown): Parsed {
    const parsed = parseNow(schema, given);
    if (!parsed) return (byJsonSchema ??= ofJsonSchema(jsonSchema)).parse(given) as Parsed;
    if ('fault' in parsed) return parsed;
    return isPlainObject(parsed.value) && isSettled(parsed.value) ? parsed : { value: given };
  }

  function isSettled(value: unknown): boolean {
    try {
      return isDeepStrictEqual(parseNow(schema, toJson(value, 'arguments')), { value });
    } catch {
      // It holds what JSON cannot.
      return false;
    }
  }

  const { $schema: _dialect, ...shown } = jsonSchema as Record<string, unknown>;
  const input = z
    .unknown()
    .meta(shown)
    .transform((given, context) => {
      const result = recorded(given);
      if ('value' in result) return result.value;
      context.addIssue({ code: 'custom', message: result.fault });
      return z.NEVER;
    });
  if (schema.withDefaults) impliedDefaults.set(input, schema.withDefaults);
  return input;
}

/** Recorded arguments as the tool will get them, for a policy or a `money` that must judge the same sum. */
export function converted(schema: ForeignSchema, recorded: unknown): unknown {
  const parsed = parseNow(schema, recorded) ?? { value: recorded };
  if ('fault' in parsed) throw new TypeError(parsed.fault);
  return schema.withDefaults?.(parsed.value) ?? parsed.value;
}

/** Undefined where the schema is asynchronous. It then has its say before the tool runs. */
function parseNow({ parse }: ForeignSchema, value: unknown): Parsed | undefined {
  const parsed = parse(value);
  if (!(parsed instanceof Promise)) return parsed;
  parsed.catch(() => {});
  return undefined;
}
