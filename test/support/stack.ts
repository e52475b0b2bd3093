import { afterAll, beforeAll } from '@jest/globals';
import { pino } from 'pino';
import { readSettings } from '../../cli/boot/settings.ts';
import { start, type Part } from '../../cli/boot/start.ts';
import type { Config } from '../../sdk/config.ts';
import { ADMIN_KEY, clientOf } from './client.ts';
import { newStorage, type Storage } from './storage.ts';

export interface StackOptions {
  /** The default is the bundled agents. */
  config?: Config;
  env?: Record<string, string>;
  part?: Part;
  /** Shared with another stack, or kept over a restart. The default is a new one, which `stop` removes. */
  storage?: Storage;
}

export type Stack = Awaited<ReturnType<typeof startStack>>;

/** A whole Holdpoint in this process, so that a test's nodes and tools can share its variables. */
export async function startStack({ config, env, part = 'start', storage: shared }: StackOptions = {}) {
  const storage = shared ?? (await newStorage());
  const logs: Record<string, unknown>[] = [];
  const log = pino({}, { write: (line) => void logs.push(JSON.parse(line)) });
  const settings = readSettings({ PORT: '0', HOLDPOINT_ADMIN_KEY: ADMIN_KEY, ...storage.env, ...env });
  const started = await start(part, settings, config && { config, revision: 'test' }, log);
  return {
    ...clientOf(started.url ?? ''),
    runtime: started.runtime,
    greeting: started.greeting ?? '',
    storage,
    logs,
    async stop() {
      await started.stop();
      if (!shared) await storage.remove();
    },
  };
}

/** One stack for all the tests of a file. What this returns is filled in before the first of them. */
export function useStack(options: StackOptions | (() => StackOptions | Promise<StackOptions>) = {}): Stack {
  const stack = {} as Stack;
  beforeAll(
    async () => void Object.assign(stack, await startStack(typeof options === 'function' ? await options() : options)),
  );
  afterAll(() => stack.stop());
  return stack;
}
