/** The parts that LangGraph's requests are checked with. An option that would not be honoured is refused. */
import { z } from 'zod';
import { isPlainObject } from '../../graph/json.ts';

/** LangGraph's clients send null for an option that was left out. */
export function options<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const withoutNulls = (given: unknown): unknown =>
    isPlainObject(given) ? Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null)) : given;
  return z.preprocess(withoutNulls, z.strictObject(shape)) as z.ZodType<z.output<z.ZodObject<Shape>>>;
}

export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === 'object' && Object.keys(value).length === 0);
}

/** Passes only what asks for nothing. */
export function unsupported(why: string): z.ZodOptional<z.ZodUnknown> {
  const asksNothing = (value: unknown): boolean => isBlank(value) || [false, 'false', 0].includes(value as never);
  return z.unknown().refine(asksNothing, `is not supported. ${why}`).optional();
}

export const flag = z.stringbool().default(false);

export function limit(most: number): z.ZodDefault<z.ZodCoercedNumber> {
  return z.coerce.number().int().min(1).max(most).default(10);
}

export const offset = z.coerce.number().int().min(0).max(100_000).default(0);

/** One or several. In a query, that is a repeated parameter or a JSON list, and Python's SDK sends none as a blank. */
export function listOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  const asList = (given: unknown): unknown =>
    typeof given === 'string' && /^(\[.*])?$/.test(given) ? (given.match(/[\w-]+/g) ?? []) : [given].flat();
  return z.preprocess(asList, z.array(item));
}

export function selected<Item extends object>(item: Item, fields: (keyof Item)[] | undefined): Partial<Item> {
  return fields ? (Object.fromEntries(fields.map((field) => [field, item[field]])) as Partial<Item>) : item;
}

export const RETENTION = 'A thread is kept until it is deleted, or for HOLDPOINT_RETENTION_DAYS if that is set.';
export const USER_FIRST = 'send the values as the input of a first run, with "config.configurable.user_id".';
