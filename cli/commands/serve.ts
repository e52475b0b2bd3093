import type { Logger } from 'pino';
import { Supervisor } from '../../worker/step/supervisor.ts';
import { CutOff, startWatchdog } from '../../worker/step/watchdog.ts';
import { loadConfig } from '../boot/load-config.ts';
import { openLog } from '../boot/log.ts';
import { modelsOf } from '../boot/models.ts';
import { readSettings, type Settings } from '../boot/settings.ts';
import { start, type Part } from '../boot/start.ts';
import { startTelemetry } from '../boot/telemetry.ts';
import { tuneV8 } from '../boot/tune-v8.ts';
import { exitWith } from '../exit-with.ts';
import type { Loaded, TakeOver } from './watch.ts';

/** Under the 30 s that Kubernetes and Compose allow. What is cut short here is recovered as after a crash. */
const EXIT_WITHIN_MS = 27_000;

/** Runs Holdpoint in this process until it is told to stop. Under `--watch`, it loads and then waits for its turn. */
export async function serve(part: Part, awaitTurn?: (loaded: Loaded) => Promise<TakeOver>): Promise<void> {
  tuneV8();
  const settings = readSettings(process.env);
  const log = openLog(settings.HOLDPOINT_LOG_LEVEL);
  const toldToStop = new Promise<void>((resolve) => {
    function onSignal(): void {
      setTimeout(() => process.exit(0), EXIT_WITHIN_MS);
      resolve();
    }
    process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  });
  const supervisor = new Supervisor(log);
  containStrayErrors(supervisor, log);

  const stopTelemetry = await startTelemetry(process.env);
  await preload(part, settings);
  const own = await loadConfig(settings.HOLDPOINT_CONFIG);
  let turn: TakeOver | void = { isReload: false };
  if (awaitTurn) {
    // What a bad edit can break must fail now, while the last process still serves.
    if (!own) throw new Error('The config is gone.');
    modelsOf(own.config.models, settings);
    turn = await Promise.race([toldToStop, awaitTurn({ files: own.files ?? [] })]);
  }
  if (!turn) process.exit(0);
  const started = await start(part, settings, own, log, supervisor);
  const { HOLDPOINT_LEASE_MS: leaseMs, DATABASE_URL: databaseUrl } = settings;
  if (started.worker)
    startWatchdog(supervisor, log, { leaseMs, databaseUrl, overdueClaims: started.worker.overdueClaims });
  log.info({ part, url: started.url }, 'Ready.');
  log.flush();
  if (started.greeting && !turn.isReload) process.stdout.write(started.greeting);

  await toldToStop;
  log.info('Stopping.');
  await started.stop();
  await stopTelemetry();
  // A config may hold sockets or child processes of its own.
  process.exit(0);
}

/** One node's stray error must not take down the steps of others. After one of Holdpoint's own, nothing can be trusted. */
function containStrayErrors(supervisor: Supervisor, log: Logger): void {
  process.on('unhandledRejection', (error) => supervisor.containRejection(error));
  process.on('uncaughtException', (error) => {
    if (error instanceof CutOff || supervisor.containError(error)) return;
    log.fatal({ err: error }, 'An error that belongs to no node was not caught, so the process ends.');
    exitWith(error);
  });
}

/** Loading a config hooks Node's loader, after which every import waits on another thread. So the large ones come first. */
async function preload(part: Part, { DATABASE_URL }: Settings): Promise<void> {
  await (DATABASE_URL ? import('../../runtime/backends/servers.ts') : import('../../runtime/backends/embedded.ts'));
  if (part !== 'worker') await import('../boot/serve-api.ts');
}
