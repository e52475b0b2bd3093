// Whatever the date, a fixture is opened an hour after it was written, because its times are moved to make that so.
// Otherwise its approvals would expire, and its retry windows close, with the calendar.
import type { Fixture } from './fixture.ts';

const DOWNTIME_MS = 3_600_000;
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

export function shiftOf({ writtenAt }: Fixture): number {
  return Date.now() - DOWNTIME_MS - writtenAt;
}

/** Moves every time column, and the times within `steps.waits`. The audit chain covers its own, so those stay. */
export function shiftSql(shiftMs: number): string {
  return `
    DO $$ DECLARE target record; BEGIN
      FOR target IN
        SELECT table_name, string_agg(format('%1$I = %1$I + interval ''${shiftMs / 1000} seconds''', column_name), ', ') AS moves
          FROM information_schema.columns
         WHERE table_schema = 'public' AND data_type = 'timestamp with time zone' AND table_name !~ '^(audit_|_prisma)'
         GROUP BY table_name
      LOOP EXECUTE format('UPDATE public.%I SET %s', target.table_name, target.moves); END LOOP;
    END $$;
    UPDATE public.steps SET waits = (
      SELECT json_agg(CASE WHEN wait->>'until' IS NULL THEN wait
                           ELSE wait || jsonb_build_object('until', (wait->>'until')::numeric + ${shiftMs}) END)
        FROM jsonb_array_elements(waits::jsonb) AS wait)
     WHERE waits::text LIKE '%"until"%';`;
}

/** Moves back those times of a view that the stored view has at their old place. A time in a payload was never moved. */
export function unshifted(view: unknown, stored: unknown, shiftMs: number): unknown {
  const storedTimes = new Set(JSON.stringify(stored).match(TIME));
  const text = JSON.stringify(view).replaceAll(TIME, (time) => {
    const original = new Date(Date.parse(time) - shiftMs).toISOString();
    return storedTimes.has(original) ? original : time;
  });
  return JSON.parse(text);
}
