import { expect, test } from '@jest/globals';
import { jsonSchemaCheck } from '../../../providers/common/json-schema-check.ts';

const formatted = (format: string) => ({ type: 'string', format });

test.each<[object, unknown[], unknown[]]>([
  [{ type: 'number', multipleOf: 0.01 }, [19.99, 0.07, -4.35, 123_456_789.12], [1.005, 0.001]],
  [{ type: 'integer', multipleOf: 5 }, [0, 15], [16]],
  [{ type: 'number', minimum: 0, exclusiveMinimum: true }, [1], [0]],
  [{ type: 'number', maximum: 9, exclusiveMaximum: false }, [9], [10]],
  [{ nullable: true, allOf: [{ $ref: '#/definitions/name' }] }, [null, 'Ann'], [5]],
  [{ nullable: true, type: 'string', enum: ['card'] }, [null, 'card'], ['cash']],
  [{ nullable: false, oneOf: [{ type: 'string' }] }, ['Ann'], [null]],
  [{ id: 'Name', type: 'string', required: true }, ['Ann'], [5]],
  [{ type: 'array', items: { anyOf: [{ minimum: 0, exclusiveMinimum: true }] } }, [[1]], [[0]]],
  [{ properties: { id: { type: 'string' }, nullable: { const: { id: 1 } } } }, [{ nullable: { id: 1 } }], [{ id: 1 }]],
  [formatted('date-time'), ['2027-01-31T10:00:00', '2027-01-31T10:00:00+01:00'], ['tomorrow']],
  [formatted('time'), ['10:00:00'], ['25:00:00']],
  [formatted('date'), ['2027-01-31'], ['2027-02-31']],
  [formatted('email'), ['josé@müller.example'], ['José']],
  [formatted('uri'), ['https://shop.example/Köln?a[]=1'], ['Köln']],
])('%j takes %j, and not %j', (field, taken, refused) => {
  const faultOf = jsonSchemaCheck({ properties: { field }, definitions: { name: { type: 'string' } } });
  expect(taken.map((value) => faultOf({ field: value }))).toEqual(taken.map(() => undefined));
  for (const value of refused) expect(faultOf({ field: value })).toContain('field');
});

test('a fault names the stray field and the values that are allowed', () => {
  const properties = { by: { enum: ['card', 'cash'] }, kind: { const: 'refund' } };
  const fault = jsonSchemaCheck({ properties, additionalProperties: false })({ by: 'cheque', kind: '', amuont: 5 });
  for (const word of ['amuont', '"card","cash"', '"refund"']) expect(fault).toContain(word);
});
