import { beforeAll, expect, test } from '@jest/globals';
import i18next from 'i18next';
import { z } from 'zod';
import { fieldsOf } from '../../../dashboard/forms/fields.ts';
import { refusalOf } from '../../../dashboard/forms/refusals.ts';
import { en } from '../../../dashboard/text/numbers.ts';
import { describeIssues } from '../../../graph/errors.ts';

beforeAll(() => i18next.init({ lng: 'en', resources: { en: { translation: en } } }));

const schema = z.object({
  count: z.int().min(2).max(9),
  name: z.string().min(3),
  email: z.email(),
  code: z.string().refine((code) => code !== 'x', 'Use the code on the label.'),
  lines: z.array(z.object({ sku: z.string() })),
});
const valid = { count: 2, name: 'Ada', email: 'ada@example.com', code: 'a', lines: [] };

test.each([
  [
    { count: 1, name: 'A' },
    { count: 'It must be at least 2.', name: 'It needs at least 3 characters.' },
  ],
  [{ count: 10 }, { count: 'It must be at most 9.' }],
  [{ count: 2.5 }, { count: 'It must be a whole number.' }],
  [{ name: undefined }, { name: 'Fill this in.' }],
  [
    { email: 'ada', code: 'x' },
    { email: 'This is not in the form that is needed.', code: 'Use the code on the label.' },
  ],
  [{ lines: [{}] }, { lines: 'Its part “0.sku” is missing or not valid.' }],
])('puts the refusal of %j beside its fields', (changes, expected) => {
  const values: Record<string, unknown> = { ...valid, ...changes };
  const { error } = schema.safeParse(values);
  for (const message of [
    `args: The arguments of "t" are not valid. ${describeIssues(error!)}`,
    describeIssues(error!, 'input'),
  ]) {
    const said = fieldsOf(z.toJSONSchema(schema) as object).map((field) => [
      field.name,
      refusalOf(message, field, values[field.name], { say: String, show: String }),
    ]);
    expect(Object.fromEntries(said)).toEqual(expected);
  }
});
