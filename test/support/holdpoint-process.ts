import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { packagePath } from '../../runtime/package.ts';
import { ADMIN_KEY, clientOf } from './client.ts';
import { until } from './until.ts';

/** From `scripts/test.js`. */
const V8_FLAGS = process.execArgv.filter((flag) => flag.startsWith('--wasm-'));
const MAIN = packagePath('dist/cli/main.js');
const OUTPUT_KEPT = 2 ** 20;
/** In the checkout, a developer's own `.env` or config would be read. */
const EMPTY_FOLDER = packagePath('node_modules/.cache/holdpoint/empty');
mkdirSync(EMPTY_FOLDER, { recursive: true });

/** Runs the built `holdpoint` command with these settings, and none from the environment. */
export function spawnHoldpoint(
  args: string[],
  env: Record<string, string | undefined>,
  cwd = EMPTY_FOLDER,
  main = MAIN,
) {
  const child = spawn(process.execPath, [...V8_FLAGS, main, ...args], {
    cwd,
    env: { PATH: process.env.PATH, PORT: '0', HOLDPOINT_ADMIN_KEY: ADMIN_KEY, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => {
      output[name] = (output[name].length > 2 * OUTPUT_KEPT ? output[name].slice(-OUTPUT_KEPT) : output[name]) + text;
    });
  }
  const exited = once(child, 'close').then(([code, signal]) => ({
    code: code as number | null,
    signal: signal as string | null,
  }));
  return {
    child,
    output,
    exited,
    isRunning: () => child.exitCode === null && child.signalCode === null,
    kill(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      return exited;
    },
  };
}

export type HoldpointProcess = Awaited<ReturnType<typeof startHoldpoint>>;

/** Returns once the process says that it is ready. */
export async function startHoldpoint(
  part: string,
  env: Record<string, string | undefined>,
  cwd?: string,
  main?: string,
) {
  const spawned = spawnHoldpoint([part], env, cwd, main);
  const ready = await until(
    () => /^\{.*"msg":"Ready\."\}$/m.exec(spawned.output.stdout) ?? !spawned.isRunning(),
    `holdpoint ${part} to be ready`,
    60_000,
  ).catch(async (error: unknown) => {
    await spawned.kill();
    throw error;
  });
  if (ready === true) throw new Error(`holdpoint ${part} exited while starting: ${spawned.output.stderr}`);
  return { ...spawned, ...clientOf(JSON.parse(ready[0]).url ?? '') };
}
