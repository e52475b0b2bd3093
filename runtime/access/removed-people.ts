/** Those whom an admin has removed, and who cannot sign in although the identity provider may still admit them. */
import { z } from 'zod';
import { isSamePerson } from '../../engine/calls/person-names.ts';
import { audit } from '../audit/record.ts';
import { sliceOf, type offsetPaging, type Page } from '../requests/paging.ts';
import { conflict } from '../requests/refusal.ts';
import { time } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import type { Caller } from './ownership.ts';

export const removedPersonSchema = z.object({ name: z.string(), removedAt: time });

export type RemovedPerson = z.infer<typeof removedPersonSchema>;

export async function listRemovedPeople(
  { db }: Runtime,
  { tenant }: Caller,
  paging: z.infer<typeof offsetPaging>,
): Promise<Page<RemovedPerson>> {
  const rows = await db.account.findMany({
    where: { tenant, removedAt: { not: null } },
    select: { name: true, removedAt: true },
    orderBy: [{ removedAt: 'desc' }, { name: 'asc' }],
    distinct: 'name',
  });
  const { data, nextCursor } = sliceOf(rows, paging);
  return { data: data.map(({ name, removedAt }) => ({ name, removedAt: removedAt!.toISOString() })), nextCursor };
}

/** It gives back no key, session or role: the provider says what they are at their next sign-in. */
export function readmitPerson({ writer }: Runtime, { tenant, actor }: Caller, name: string): Promise<{ name: string }> {
  return writer.transaction('upkeep', async (write) => {
    const where = { tenant, removedAt: { not: null } };
    const removed = await write.sql.account.findMany({ where, select: { id: true, name: true } });
    const theirs = removed.filter((account) => isSamePerson(account.name, name)).map(({ id }) => id);
    const { count } = await write.sql.account.updateMany({
      where: { ...where, id: { in: theirs } },
      data: { removedAt: null },
    });
    if (count === 0) throw conflict('NOT_REMOVED', 'Nobody of this name is kept from signing in.');
    await audit(write, { tenant, actor, action: 'person.readmitted', detail: { name } });
    return { name };
  });
}
