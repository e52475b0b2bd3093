import { createRequire } from 'node:module';
import type * as Ajv from 'ajv';
import type { FormatsPlugin } from 'ajv-formats';

/** Tools are defined synchronously, and most programs have no JSON Schema to check. */
const require = createRequire(import.meta.url);

const OPTIONS: Ajv.Options = {
  strict: false,
  validateSchema: false,
  allErrors: true,
  logger: false,
  code: { regExp: Object.assign(tolerantPattern, { code: 'tolerantPattern' }) },
};

/** Gives the function that says what is wrong with a value, or nothing if it fits. */
export function jsonSchemaCheck(schema: object): (value: unknown) => string | undefined {
  const { $schema: dialect = '', $async: _never, ...rules } = schema as { $schema?: string; $async?: boolean };
  // Before 2020-12, which is MCP's default, a tuple was a list under `items`.
  const isOlder = /draft-0|2019-09/.test(dialect) || JSON.stringify(rules).includes('"items":[');
  const { default: Validator } = (isOlder ? require('ajv/dist/2019.js') : require('ajv/dist/2020.js')) as {
    default: typeof Ajv.Ajv;
  };
  const ajv = (require('ajv-formats') as FormatsPlugin)(new Validator(OPTIONS));
  const validate = ajv.compile(rules);
  return (value) => (validate(value) ? undefined : ajv.errorsText(validate.errors));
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
