/** The server alone judges a value. Its refusal speaks to a program, so here it becomes a sentence beside the field. */
import { t } from 'i18next';
import type { Field } from './fields.ts';

/** As the server lists them: "The arguments are not valid. amount: Too small; lines.0.sku: Invalid string". */
const ISSUE = /(?<=^|[.;:] )(?:input\.)?([^\s.:;]+)([^\s:;]*): (?=([^;]+))/g;
/** Those of a run's input stand within a sentence. */
const IN_BRACKETS = /^The input gives ".+?" an invalid value \((.+)\)\.$/s;
const ZODS_OWN = /^(Invalid|Too (small|big)|Unrecognized)\b/;

/** What the refusal says of this field, if anything. `show` writes one of the field's numbers. */
export function refusalOf(
  message: string,
  field: Field,
  value: unknown,
  { say, show }: { say: (text: string) => string; show: (limit: number) => string },
): string | undefined {
  if (message === `The input lacks "${field.name}".`) return t('field.required');
  const issues = IN_BRACKETS.exec(message)?.[1] ?? message;
  const [, , within, said] = [...issues.matchAll(ISSUE)].find(([, name]) => name === field.name) ?? [];
  if (said === undefined) return undefined;
  if (!ZODS_OWN.test(said)) return say(said);
  if (within) return t('field.invalidWithin', { part: within.slice(1) });
  if (value === undefined || value === '') return t('field.required');

  const {
    type,
    minimum,
    exclusiveMinimum,
    maximum,
    exclusiveMaximum,
    minLength = 0,
    maxLength = Infinity,
  } = field.schema;
  if (typeof value === 'string' && value.length < minLength) return t('field.minLength', { limit: minLength });
  if (typeof value === 'string' && value.length > maxLength) return t('field.maxLength', { limit: maxLength });
  if (typeof value !== 'number') return t('field.invalid');
  if (type === 'integer' && !Number.isInteger(value)) return t('field.whole');
  if (exclusiveMinimum !== undefined && value <= exclusiveMinimum)
    return t('field.above', { limit: show(exclusiveMinimum) });
  if (exclusiveMaximum !== undefined && value >= exclusiveMaximum)
    return t('field.below', { limit: show(exclusiveMaximum) });
  if (minimum !== undefined && value < minimum) return t('field.atLeast', { limit: show(minimum) });
  if (maximum !== undefined && value > maximum) return t('field.atMost', { limit: show(maximum) });
  return t('field.invalid');
}
