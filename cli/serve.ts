import { pino } from 'pino';
import { Pause } from '../sdk/step/scope.ts';
import { loadConfig } from './load-config.ts';
import { readSettings } from './settings.ts';
import { start, type Part } from './start.ts';
import { startTelemetry } from './telemetry.ts';

/** Under the 30 s that Kubernetes and Compose allow. What is cut short here is recovered as after a crash. */
const EXIT_WITHIN_MS = 27_000;

/** Runs Holdpoint in this process until it is told to stop. */
export async function serve(part: Part): Promise<void> {
  const settings = readSettings(process.env);
  const log = pino({ level: settings.HOLDPOINT_LOG_LEVEL, formatters: { level: (level) => ({ level }) } });
  const toldToStop = new Promise<void>((resolve) => {
    function onSignal(): void {
      setTimeout(() => process.exit(0), EXIT_WITHIN_MS);
      resolve();
    }
    process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  });
  // One node's forgotten promise must not take down the steps of others. A pause rejects such promises by design.
  process.on('unhandledRejection', (error) => {
    if (!(error instanceof Pause)) log.error({ err: error }, 'A promise was rejected, and nothing awaited it.');
  });

  const stopTelemetry = await startTelemetry(process.env);
  const started = await start(part, settings, await loadConfig(settings.HOLDPOINT_CONFIG), log);
  log.info({ part, url: started.url }, 'Ready.');
  if (started.greeting) process.stdout.write(started.greeting);

  await toldToStop;
  log.info('Stopping.');
  await started.stop();
  await stopTelemetry();
  // A config may hold sockets or child processes of its own.
  process.exit(0);
}
