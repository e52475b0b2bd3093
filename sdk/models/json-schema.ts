/**
 * Turns zod schemas into what providers accept. A strict schema has an object at its root and no optional property,
 * so another root is wrapped in `value` and an optional property may be null. `readings` undoes both.
 */
import { z } from 'zod';
import { isPlainObject, type JsonObject } from '../../graph/json.ts';
import { invalidDefinition } from '../errors.ts';
import type { Tool } from '../tool.ts';

type Schema = z.core.JSONSchema.JSONSchema;

const STRICT_FORMATS = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'];
const WRAPPED_ROOT = 'root';

/** Converting costs far more than the rest of a request, and schemas never change. */
const converted = new WeakMap<z.ZodType, Schema>();

export function jsonSchemaOf(schema: z.ZodType): Schema {
  const known = converted.get(schema);
  if (known) return known;
  const { $schema: _dialect, ...result } = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      // JSON has neither, so a schema that coerces gets them as text.
      if (zodSchema._zod.def.type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
      if (zodSchema._zod.def.type === 'bigint') Object.assign(jsonSchema, { type: 'string', pattern: '^-?\\d+$' });
      // The bounds of every z.int() would only cost tokens.
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  const plain = JSON.parse(JSON.stringify(result)) as Schema;
  converted.set(schema, plain);
  return plain;
}

export function parametersOf({ name, input }: Tool): JsonObject {
  const parameters = { type: 'object', properties: {}, ...withRootInPlace(jsonSchemaOf(input)) };
  if (parameters.type !== 'object') {
    throw invalidDefinition(`A model can only pass an object, so the input of tool "${name}" must be a z.object().`);
  }
  return parameters as JsonObject;
}

/** A schema that has a name is a reference to its definition, and providers and MCP clients look for fields at the root. */
function withRootInPlace(schema: Schema): Schema {
  const { $ref, ...rest } = schema;
  const [, section = '', name = ''] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec($ref ?? '') ?? [];
  const named = (schema[section] as Record<string, Schema> | undefined)?.[name];
  return named ? { ...rest, ...named } : schema;
}

export function formatOf(schema: z.ZodType): JsonObject {
  const root = jsonSchemaOf(schema);
  return strictened(root.type === 'object' ? root : wrapped(root)) as JsonObject;
}

function wrapped(root: Schema): Schema {
  const $ref = `#/$defs/${WRAPPED_ROOT}`;
  const text = JSON.stringify(root);
  const isRecursive = text.includes('"$ref":"#"');
  const { $defs, ...value } = JSON.parse(text.replaceAll('"$ref":"#"', `"$ref":"${$ref}"`)) as Schema;
  const wrapper: Schema = { type: 'object', properties: { value }, required: ['value'], ...($defs && { $defs }) };
  return isRecursive ? { ...wrapper, $defs: { ...$defs, [WRAPPED_ROOT]: value } } : wrapper;
}

function strictened({ default: _default, oneOf, ...schema }: Schema): Schema {
  if (schema.$ref) return { $ref: schema.$ref };
  const { properties, required = [], items, anyOf = oneOf, $defs, format } = schema;
  // zod's patterns for its formats use look-arounds, which providers refuse. The answer is checked by zod anyway.
  if (format) delete schema.pattern;
  if (format && !STRICT_FORMATS.includes(format)) delete schema.format;
  if (anyOf) schema.anyOf = anyOf.map(strictened);
  if (isPlainObject(items)) schema.items = strictened(items);
  if ($defs) schema.$defs = mapSchemas($defs, strictened);
  if (!properties) return schema;
  const orNull = (property: Schema, name: string): Schema =>
    required.includes(name) ? strictened(property) : { anyOf: [strictened(property), { type: 'null' }] };
  return {
    additionalProperties: false,
    ...schema,
    properties: mapSchemas(properties, orNull),
    required: Object.keys(properties),
  };
}

function mapSchemas(schemas: object, map: (schema: Schema, name: string) => Schema): Record<string, Schema> {
  return Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, map(schema as Schema, name)]));
}

/** Records, tuples, intersections and unknown values have no strict form. A provider then takes the schema as a hint. */
export function isStrict(schema: Schema): boolean {
  const { type, properties = {}, required = [], items, anyOf = [], $defs = {} } = schema;
  if (schema.allOf ?? schema.prefixItems ?? !(type ?? schema.$ref ?? schema.anyOf)) return false;
  if (type === 'object' && schema.additionalProperties !== false) return false;
  if (Object.keys(properties).some((name) => !required.includes(name))) return false;
  const parts = [...Object.values(properties), items, ...anyOf, ...Object.values($defs)];
  return parts.filter(isPlainObject).every(isStrict);
}

/** What an answer to `formatOf(schema)` may mean, likeliest first. A model that is not held to it may skip the wrapper. */
export function readings(schema: z.ZodType, answer: unknown): unknown[] {
  const root = jsonSchemaOf(schema);
  const isWrapped = root.type !== 'object' && isPlainObject(answer) && 'value' in answer;
  return (isWrapped ? [answer.value, answer] : [answer]).map((value) => withoutFillers(value, [root], root));
}

/** Drops each null that stands for an absent property. */
function withoutFillers(value: unknown, schemas: unknown[], root: Schema): unknown {
  const options = schemas.flatMap((schema) => alternatives(schema, root));
  if (Array.isArray(value)) {
    const items = options.map((option) => option.items);
    return value.map((item) => withoutFillers(item, items, root));
  }
  if (!isPlainObject(value)) return value;
  const fitting = options.filter((option) => matchesTags(value, option));
  const entries = Object.entries(value).flatMap(([name, item]) => {
    const declared = fitting.flatMap(({ properties }) => alternatives(properties?.[name], root));
    const isFiller = item === null && declared.length > 0 && !declared.some(admitsNull);
    return isFiller ? [] : [[name, withoutFillers(item, declared, root)]];
  });
  return Object.fromEntries(entries);
}

function alternatives(given: unknown, root: Schema): Schema[] {
  if (!isPlainObject(given)) return [];
  const schema: Schema = given;
  if (schema.$ref === '#') return alternatives(root, root);
  if (schema.$ref) return alternatives(root.$defs?.[schema.$ref.replace('#/$defs/', '')], root);
  return (schema.anyOf ?? schema.oneOf)?.flatMap((option) => alternatives(option, root)) ?? [schema];
}

function matchesTags(value: Record<string, unknown>, { properties = {}, required = [] }: Schema): boolean {
  return required.every((name) => {
    const property = properties[name];
    return typeof property !== 'object' || property.const === undefined || property.const === value[name];
  });
}

function admitsNull({ type = 'null' }: Schema): boolean {
  return [type].flat().includes('null');
}
