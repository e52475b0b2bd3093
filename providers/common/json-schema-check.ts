import { createRequire } from 'node:module';
import type * as Ajv from 'ajv';
import type { FormatsPlugin } from 'ajv-formats';
import { z } from 'zod';
import { withTodaysKeywords } from './older-schemas.ts';

/** Tools are defined synchronously, and most programs have no JSON Schema to check. */
const require = createRequire(import.meta.url);

const OPTIONS: Ajv.Options = {
  strict: false,
  validateSchema: false,
  allErrors: true,
  logger: false,
  code: { regExp: Object.assign(tolerantPattern, { code: 'tolerantPattern' }) },
};

/** Ajv divides in binary, where 19.99 is no multiple of 0.01. */
const DECIMAL_MULTIPLE: Ajv.FuncKeywordDefinition = {
  keyword: 'multipleOf',
  type: 'number',
  errors: false,
  error: { message: ({ schema }) => `must be a multiple of ${String(schema)}` },
  compile(step: number) {
    const multiple = z.number().multipleOf(step);
    return (value: number) => multiple.safeParse(value).success;
  },
};

/** Gives the function that says what is wrong with a value, or nothing if it fits. */
export function jsonSchemaCheck(
  schema: object,
  options: Pick<Ajv.Options, 'validateFormats'> = {},
): (value: unknown) => string | undefined {
  const validate = compile(schema, options);
  return (value) => (validate(value) ? undefined : validate.errors?.map(described).join(', '));
}

/** Gives the function that copies a value, with the schema's defaults for what it leaves out. */
export function jsonSchemaDefaults(schema: object): (value: unknown) => unknown {
  let fill: Ajv.ValidateFunction | undefined;
  return (value) => {
    const copy = structuredClone(value);
    (fill ??= compile(schema, { useDefaults: true }))(copy);
    return copy;
  };
}

function compile(schema: object, options: Ajv.Options): Ajv.ValidateFunction {
  const { $schema: dialect = '', $async: _never, ...rules } = schema as { $schema?: string; $async?: boolean };
  // Before 2020-12, which is MCP's default, a tuple was a list under `items`.
  const isOlder = /draft-0|2019-09/.test(dialect) || JSON.stringify(rules).includes('"items":[');
  const { default: Validator } = (isOlder ? require('ajv/dist/2019.js') : require('ajv/dist/2020.js')) as {
    default: typeof Ajv.Ajv;
  };
  return new Validator({ ...OPTIONS, formats: formats(), ...options })
    .removeKeyword('multipleOf')
    .addKeyword(DECIMAL_MULTIPLE)
    .compile(withTodaysKeywords(rules) as object);
}

/** The standard leaves formats unchecked, so a tool may take more than their RFCs do. These catch only plain mistakes. */
function formats(): Record<string, Ajv.Format> {
  const known = require('ajv-formats') as FormatsPlugin;
  return {
    date: known.get('date'),
    time: known.get('iso-time'),
    'date-time': known.get('iso-date-time'),
    uuid: known.get('uuid'),
    email: /.@./,
    uri: (text) => URL.canParse(text),
  };
}

/** With what a model needs to put its call right, which Ajv's own words leave out. */
function described({ instancePath, message, params }: Ajv.ErrorObject): string {
  const detail: unknown =
    params.additionalProperty ?? params.unevaluatedProperty ?? params.allowedValues ?? params.allowedValue;
  return `data${instancePath} ${message}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
}

/** Patterns are often written for Python or Go. One that JavaScript cannot read at all is left to the tool to check. */
function tolerantPattern(pattern: string): RegExp {
  for (const flags of ['u', '']) {
    try {
      // Without the flag, `\A`, `\z` and `\p{L}` would be read as plain letters, and refuse what they should allow.
      if (flags || !/\\[AzZpP]/.test(pattern.replaceAll('\\\\', ''))) return new RegExp(pattern, flags);
    } catch {
      // The next reading may take it.
    }
  }
  return /^/;
}
