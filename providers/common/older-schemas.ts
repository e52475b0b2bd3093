import { isPlainObject } from '../../graph/json.ts';

/** The keywords that hold a schema or a list of them, and those that hold schemas by name. */
const NESTING = ['items', 'prefixItems', 'additionalProperties', 'allOf', 'anyOf', 'oneOf', 'not', 'then', 'else'];
const NAMING = ['properties', 'patternProperties', 'definitions', '$defs'];
const BOUNDS = { exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' };

/** Many tools are made from OpenAPI 3.0 or Swagger, whose schemas have keywords that JSON Schema has since changed. */
export function withTodaysKeywords(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withTodaysKeywords);
  if (!isPlainObject(schema)) return schema;
  const { id: _name, nullable, ...rules }: Record<string, unknown> = schema;
  for (const [keyword, value] of Object.entries(rules)) {
    if (NESTING.includes(keyword)) rules[keyword] = withTodaysKeywords(value);
    if (NAMING.includes(keyword) && isPlainObject(value))
      rules[keyword] = Object.fromEntries(
        Object.entries(value).map(([name, each]) => [name, withTodaysKeywords(each)]),
      );
  }
  for (const [flag, bound] of Object.entries(BOUNDS)) {
    if (typeof rules[flag] === 'boolean') rules[flag] = rules[flag] ? rules[bound] : undefined;
  }
  if (typeof rules.required === 'boolean') delete rules.required;
  if (nullable !== true) return rules;
  if (rules.type === undefined) return { default: rules.default, if: { type: 'null' }, else: rules };
  return { ...rules, nullable, enum: Array.isArray(rules.enum) ? [...new Set([...rules.enum, null])] : undefined };
}
