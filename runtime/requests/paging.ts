import { z } from 'zod';

export const MAX_PAGE = 200;

export interface Page<Item> {
  data: Item[];
  nextCursor: string | null;
}

export function pageOf<Item extends z.ZodType>(item: Item): z.ZodType<Page<z.output<Item>>> {
  return z.object({ data: z.array(item), nextCursor: z.string().nullable() });
}

export const BAD_CURSOR = 'must be a nextCursor that this list gave';

export function cursorLike(pattern: RegExp): z.ZodOptional<z.ZodString> {
  return z.string().regex(pattern, BAD_CURSOR).optional();
}

export function pageLimit(defaultLimit: number): z.ZodDefault<z.ZodCoercedNumber> {
  return z.coerce.number().int().min(1).max(MAX_PAGE).default(defaultLimit);
}

/** For a list that is ordered by id, newest first. A cursor is only a place in that order, and grants nothing. */
export const paging = { limit: pageLimit(50), cursor: z.guid(BAD_CURSOR).optional() };

/** For a list of calls that is ordered by time. A call's id says nothing of when it was made. */
export const timeCursor = cursorLike(/^\d{1,14}_[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);

export function timeCursorOf(at: Date, id: string): string {
  return `${at.getTime()}_${id}`;
}

/** Every page of a list, read only as fast as they are taken. */
export async function* allPages<Item>(
  list: (place: { cursor: string | undefined; limit: number }) => Promise<Page<Item>>,
): AsyncGenerator<Item[]> {
  let cursor: string | undefined;
  do {
    const page = await list({ cursor, limit: MAX_PAGE });
    yield page.data;
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
}

/** `rows` were read with a limit one higher, which tells whether there are more. */
export function toPage<Row, Item>(
  rows: Row[],
  limit: number,
  cursorOf: (row: Row) => string,
  view: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { data: rows.slice(0, limit).map(view), nextCursor: last === undefined ? null : cursorOf(last) };
}

/** The part of a Prisma query that `paging` asks for. */
export function newestFirst({ limit, cursor }: { limit: number; cursor?: string | undefined }): {
  where: { id?: { lt: string } };
  order: { orderBy: { id: 'desc' }; take: number };
} {
  return { where: cursor ? { id: { lt: cursor } } : {}, order: { orderBy: { id: 'desc' }, take: limit + 1 } };
}

/** For a list that the config gives. */
export const offsetPaging = z.strictObject({
  limit: pageLimit(MAX_PAGE),
  cursor: cursorLike(/^\d{1,9}$/),
});

export function sliceOf<Item>(
  items: readonly Item[],
  { limit, cursor = '0' }: z.infer<typeof offsetPaging>,
): Page<Item> {
  const end = Number(cursor) + limit;
  return { data: items.slice(Number(cursor), end), nextCursor: end < items.length ? String(end) : null };
}
