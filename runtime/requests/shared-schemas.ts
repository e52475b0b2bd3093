/** The small shapes that several views share. */
import { z } from 'zod';
import type { Wait } from '../../engine/journal.ts';
import { WAIT_KINDS } from '../../sdk/runs.ts';

export const time = z.iso.datetime();
/** A time in a request. */
export const givenTime = z.iso.datetime({ offset: true }).regex(/^(19[7-9]|[2-8])/, 'must be from 1970 to 8999');
/** A time in a request, or a day, which stands for its start in UTC. */
export const moment = z.union(
  [z.iso.datetime({ offset: true }), z.iso.date()],
  'must be a time such as 2027-01-31T12:00:00Z',
);
export const values = z.record(z.string(), z.unknown());
export const failure = z.object({ code: z.string(), message: z.string() });
export const money = z.object({ amount: z.int().describe('In the smallest unit.'), currency: z.string() });
export const callStatus = z.enum(['pending', 'started', 'unknown', 'succeeded', 'failed']);

export const usage = z.object({
  inputTokens: z.int(),
  outputTokens: z.int(),
  costUsd: z.number().nullable().describe('Null when the price of a model is unknown.'),
});

export const wait = z.object({
  kind: z.enum(WAIT_KINDS),
  id: z.string().optional(),
  until: time.optional(),
  event: z.object({ name: z.string(), key: z.string() }).optional(),
});

export function timeOf(at: Date | number | null): string | null {
  return at === null ? null : new Date(at).toISOString();
}

export function waitView({ kind, id, until, event }: Wait): z.infer<typeof wait> {
  return { kind, id, until: timeOf(until ?? null) ?? undefined, event };
}

type WithDates<View> = { [Field in keyof View]: View[Field] | (string extends View[Field] ? Date : never) };

/** Takes from a row the fields that a view's schema names, and no others, with each date as ISO text. */
export function viewOf<Schema extends z.ZodObject>(schema: Schema, row: WithDates<z.infer<Schema>>): z.infer<Schema> {
  const view: Record<string, unknown> = {};
  for (const field in schema.shape) {
    const value: unknown = Reflect.get(row, field);
    view[field] = value instanceof Date ? value.toISOString() : value;
  }
  return view as z.infer<Schema>;
}
