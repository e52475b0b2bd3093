/** The schemas that other frameworks' tools have: zod 3 or 4, any Standard Schema, the AI SDK's own, or JSON Schema. */
import { createRequire } from 'node:module';
import type { z } from 'zod';
import type * as Zod3 from 'zod-to-json-schema';
import { messageOf } from '../../graph/errors.ts';
import { isPlainObject } from '../../graph/json.ts';
import { jsonSchemaOf } from '../../sdk/models/json-schema.ts';
import { jsonSchemaCheck, jsonSchemaDefaults } from '../common/json-schema-check.ts';

export type Parsed = { value: unknown } | { fault: string };

export interface ForeignSchema {
  jsonSchema: object;
  parse: (value: unknown) => Parsed | Promise<Parsed>;
  /** Where `parse` leaves the defaults to the tool. */
  withDefaults?: (value: unknown) => unknown;
}

type Issue = { message: string; path?: readonly (PropertyKey | { key: PropertyKey })[] };
type Maybe<Value> = Value | PromiseLike<Value>;

interface Standard {
  vendor: string;
  validate(value: unknown): Maybe<{ value?: unknown; issues?: readonly Issue[] }>;
  jsonSchema?: { input(options: { target: string }): object };
}

interface AiSdkSchema {
  jsonSchema: Maybe<object>;
  validate?: (value: unknown) => Maybe<{ success: boolean; value?: unknown; error?: unknown }>;
}

const require = createRequire(import.meta.url);

/** Throws a `TypeError` that says why, for a schema that cannot be used. */
export function foreignSchema(given: unknown): ForeignSchema {
  const schema = Object(given) as object;
  if ('~standard' in schema) return ofStandard(schema, schema['~standard'] as Standard);
  if (typeof given === 'function') return foreignSchema((given as () => unknown)());
  if (Symbol.for('vercel.ai.schema') in schema) return ofAiSdk(schema as AiSdkSchema);
  if (isPlainObject(given)) return ofJsonSchema(given);
  throw new TypeError(
    'It is neither a JSON Schema nor a schema of zod 3.24 or later, or of another Standard Schema library.',
  );
}

export function ofJsonSchema(jsonSchema: object): ForeignSchema {
  const faultOf = jsonSchemaCheck(jsonSchema);
  return {
    jsonSchema,
    withDefaults: jsonSchemaDefaults(jsonSchema),
    parse(value) {
      const fault = faultOf(value);
      return fault === undefined ? { value } : { fault };
    },
  };
}

function ofStandard(schema: object, standard: Standard): ForeignSchema {
  return {
    jsonSchema: standardJsonSchema(schema, standard),
    parse: (given) =>
      whenKnown(standard.validate(given), ({ value, issues }) =>
        issues ? { fault: issues.map(described).join('; ') } : { value },
      ),
  };
}

function standardJsonSchema(schema: object, { vendor, jsonSchema }: Standard): object {
  if (vendor === 'zod' && '_zod' in schema) return jsonSchemaOf(schema as z.ZodType);
  if (jsonSchema) return jsonSchema.input({ target: 'draft-07' });
  if (vendor !== 'zod') throw new TypeError(`This ${vendor} schema cannot describe itself as a JSON Schema.`);
  const { zodToJsonSchema } = require('zod-to-json-schema') as typeof Zod3;
  // A schema that is used twice would otherwise be a `$ref` into the other's place, which few providers follow.
  const inlined = zodToJsonSchema(schema as never, { $refStrategy: 'seen', pipeStrategy: 'input' });
  return JSON.parse(JSON.stringify(inlined)) as object;
}

function ofAiSdk({ jsonSchema, validate }: AiSdkSchema): ForeignSchema {
  if ('then' in jsonSchema) throw new TypeError('Its JSON Schema is a promise. Await it before you make the tool.');
  if (!validate) return ofJsonSchema(jsonSchema);
  return {
    jsonSchema,
    parse: (given) =>
      whenKnown(validate(given), ({ success, value, error }) => (success ? { value } : { fault: messageOf(error) })),
  };
}

function whenKnown<Result extends object>(
  result: Maybe<Result>,
  read: (result: Result) => Parsed,
): Parsed | Promise<Parsed> {
  return 'then' in result ? Promise.resolve(result).then(read) : read(result);
}

function described({ message, path = [] }: Issue): string {
  const place = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
  return place ? `${place}: ${message}` : message;
}
