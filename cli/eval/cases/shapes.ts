/** Which names a value can have at each depth, read from its JSON Schema. What a schema leaves open allows any. */
import { z } from 'zod';
import { isPlainObject } from '../../../graph/json.ts';
import { isOperator, type Path } from '../pattern.ts';

export type Shape = z.core.JSONSchema.JSONSchema;

/** A field that a pattern names, and the names that could stand in its place. */
type NamedField = { path: Path; name: string; names: string[] };

export function shapeOf(schema: z.ZodType): Shape {
  try {
    return z.toJSONSchema(schema, { unrepresentable: 'any' });
  } catch {
    // A valid schema may have no JSON Schema, as when two of its parts share an id.
    return {};
  }
}

export function objectShape(properties: Record<string, Shape>): Shape {
  return { properties, additionalProperties: false };
}

/** `shapes` are the forms that the value may take. */
export function* fieldsNamed(path: Path, pattern: unknown, shapes: Shape[]): Generator<NamedField> {
  const forms = shapes.flatMap(alternatives).filter(({ type }) => [type].flat().some(mayHoldFields));
  if (Array.isArray(pattern)) {
    for (const [at, item] of pattern.entries()) yield* fieldsNamed([...path, at], item, forms.map(itemShape));
  }
  for (const [name, part] of Object.entries(isPlainObject(pattern) ? pattern : {})) {
    const place = [...path, name];
    if (isOperator(name)) {
      yield* fieldsNamed(place, part, name === '$contains' && !Array.isArray(part) ? forms.map(itemShape) : forms);
    } else if (forms.length > 0 && forms.every(isClosed)) {
      yield { path: place, name, names: forms.flatMap(({ properties = {} }) => Object.keys(properties)) };
      const inner = forms.flatMap(({ properties = {} }) => (Object.hasOwn(properties, name) ? [properties[name]] : []));
      yield* fieldsNamed(place, part, inner.map(asShape));
    }
  }
}

function alternatives(shape: Shape): Shape[] {
  return shape.properties ? [shape] : ((shape.anyOf ?? shape.oneOf)?.map(asShape).flatMap(alternatives) ?? [shape]);
}

const mayHoldFields = (type: string | undefined): boolean => [undefined, 'object', 'array'].includes(type);
const isClosed = (shape: Shape): boolean => shape.additionalProperties === false && !shape.patternProperties;
const itemShape = ({ items, prefixItems }: Shape): Shape => asShape(prefixItems ?? items);
const asShape = (given: unknown): Shape => (isPlainObject(given) ? (given as Shape) : {});
