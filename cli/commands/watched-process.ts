/** The program that `watch.ts` starts for each edit. */
import { once } from 'node:events';
import { loadEnvFile } from '../boot/env-file.ts';
import { exitWith } from '../exit-with.ts';
import { serve } from './serve.ts';
import type { Loaded, TakeOver } from './watch.ts';

// A watcher that is killed must not leave the port and the database taken.
process.once('disconnect', () => process.kill(process.pid, 'SIGTERM'));
if (!process.connected) process.exit(0);

try {
  loadEnvFile();
  await serve('start', async (loaded: Loaded) => {
    process.send?.(loaded);
    const [message] = (await once(process, 'message')) as [TakeOver];
    return message;
  });
} catch (error) {
  exitWith(error);
}
