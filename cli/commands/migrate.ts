import { pino } from 'pino';
import { openBackend } from '../boot/open-backend.ts';
import { readSettings } from '../boot/settings.ts';

/** Ahead of a deploy, this keeps a long index build out of the time that a process has to become ready. */
export async function migrate(): Promise<void> {
  const settings = readSettings(process.env);
  await (await openBackend(settings, pino({ level: settings.HOLDPOINT_LOG_LEVEL }))).close();
  process.stdout.write('The database is up to date.\n');
}
