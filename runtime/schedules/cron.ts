import { Cron } from 'croner';
import { z } from 'zod';
import { messageOf } from '../../graph/errors.ts';

export interface CronRule {
  cron: string;
  timeZone: string;
}

/** The first tick after the given time, or null if there is none. */
export function nextTick({ cron, timeZone }: CronRule, after: Date): Date | null {
  return new Cron(cron, { timezone: timeZone, mode: '5-part' }).nextRun(after);
}

function faultOf(cron: string): string | undefined {
  // Croner would take it for the date of a single run.
  if (cron.includes(':')) return 'must be five fields, such as "30 9 * * MON-FRI"';
  try {
    return nextTick({ cron, timeZone: 'UTC' }, new Date()) ? undefined : 'names a day that never comes';
  } catch (error) {
    return `must be five fields, such as "30 9 * * MON-FRI" (${messageOf(error).replace('CronPattern: ', '')})`;
  }
}

function isTimeZone(timeZone: string): boolean {
  try {
    // Only some versions of Node take an offset, and workers may differ.
    return /^[a-z]/i.test(new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone);
  } catch {
    return false;
  }
}

export const cronText = z
  .string()
  .trim()
  .max(256, { abort: true })
  .regex(/^[\s!-~]*$/, { error: 'must be in ASCII', abort: true })
  .superRefine((cron, context) => {
    const fault = faultOf(cron);
    if (fault) context.addIssue(fault);
  });

export const timeZoneText = z
  .string()
  .trim()
  .refine(isTimeZone, { error: 'must be an IANA time zone, such as "Europe/Berlin"', abort: true })
  // Node takes "BST" for Bangladesh, "CST" for Chicago, and "EST" for a zone with no summer time.
  .regex(
    /^(UTC|GMT|.{4,})$/i,
    'must name a place, such as "Europe/London", since an abbreviation can mean several zones',
  );
