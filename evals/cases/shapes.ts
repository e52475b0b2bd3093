/** What a value can hold at each depth, read from its JSON Schema. What a schema leaves open allows any. */
import { z } from 'zod';
import { isPlainObject } from '../../graph/json.ts';
import { isOperator, matches, type Path } from '../pattern.ts';

export type Shape = z.core.JSONSchema.JSONSchema;

/** A field that a pattern names, with the names that could stand there, or a value unlike all that its place `holds`. */
type Part = { path: Path } & ({ name: string; names: string[] } | { holds: string });

export function shapeOf(schema: z.ZodType): Shape {
  try {
    return z.toJSONSchema(schema, { unrepresentable: 'any' });
  } catch {
    // A valid schema may have no JSON Schema, as when two of its parts share an id.
    return {};
  }
}

export function objectShape(properties: Record<string, Shape>): Shape {
  return { type: 'object', properties, additionalProperties: false };
}

/** `shapes` are the forms that the value may take. */
export function* partsOf(path: Path, pattern: unknown, shapes: Shape[]): Generator<Part> {
  const all = shapes.flatMap(alternatives);
  if (all.length > 0 && !all.some((form) => mayMatch(pattern, form)))
    yield { path, holds: [...new Set(all.flatMap(inWords))].join(' or ') };
  const forms = all.filter(({ type }) => [type].flat().some(mayHoldFields));
  if (Array.isArray(pattern)) {
    for (const [at, item] of pattern.entries()) yield* partsOf([...path, at], item, forms.map(itemShape));
  }
  for (const [name, part] of Object.entries(isPlainObject(pattern) ? pattern : {})) {
    const place = [...path, name];
    if (isOperator(name)) {
      yield* partsOf(place, part, name === '$contains' && !Array.isArray(part) ? forms.map(itemShape) : forms);
    } else if (forms.length > 0 && forms.every(isClosed)) {
      yield { path: place, name, names: forms.flatMap(({ properties = {} }) => Object.keys(properties)) };
      const inner = forms.flatMap(({ properties = {} }) => (Object.hasOwn(properties, name) ? [properties[name]] : []));
      yield* partsOf(place, part, inner.map(asShape));
    }
  }
}

/** It goes by kinds and listed values, and not by bounds. Null also matches a field that is absent. */
function mayMatch(pattern: unknown, form: Shape): boolean {
  if (pattern === null || (isPlainObject(pattern) && Object.keys(pattern).some(isOperator))) return true;
  const listed = listedIn(form);
  if (listed) return listed.some((value) => matches(pattern, value));
  const isDigits = matches(pattern, Number(pattern));
  const kinds = isDigits ? ['string', 'number', 'integer'] : [Array.isArray(pattern) ? 'array' : typeof pattern];
  return [form.type].flat().some((type) => type === undefined || kinds.includes(type));
}

const listedIn = (form: Shape): unknown[] | undefined => ('const' in form ? [form.const] : form.enum);
const inWords = (form: Shape): string[] =>
  listedIn(form)?.map((value) => JSON.stringify(value)) ?? [form.type ?? []].flat();

function alternatives(shape: Shape): Shape[] {
  return shape.properties ? [shape] : ((shape.anyOf ?? shape.oneOf)?.map(asShape).flatMap(alternatives) ?? [shape]);
}

const mayHoldFields = (type: string | undefined): boolean => [undefined, 'object', 'array'].includes(type);
const isClosed = (shape: Shape): boolean => shape.additionalProperties === false && !shape.patternProperties;
const itemShape = ({ items, prefixItems }: Shape): Shape => asShape(prefixItems ?? items);
const asShape = (given: unknown): Shape => (isPlainObject(given) ? (given as Shape) : {});
