import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { register } from 'node:module';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MessageChannel, receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { messageOf } from '../../graph/errors.ts';
import * as sdk from '../../index.ts';
import { defineConfig, type Config } from '../../sdk/config.ts';

const DEFAULT_PATH = 'holdpoint.config.ts';
const PATH_WITH_JSX = 'holdpoint.config.tsx';

export interface LoadedConfig {
  config: Config;
  /** A digest of the config and the files of the project that it imports. */
  revision: string;
  /** Those files. */
  files?: string[];
}

export function configPath(named: string | undefined): string {
  return resolve(named ?? [DEFAULT_PATH, PATH_WITH_JSX].find((path) => existsSync(path)) ?? DEFAULT_PATH);
}

/** The config that `HOLDPOINT_CONFIG` names, else the one in this folder, else nothing. */
export async function loadConfig(named: string | undefined): Promise<LoadedConfig | undefined> {
  const path = configPath(named);
  if (!existsSync(path)) {
    if (named === undefined) return undefined;
    throw new Error(`HOLDPOINT_CONFIG names ${path}, which does not exist.`);
  }
  const { createJiti } = await import('jiti');
  // The config's imports of `holdpoint` resolve to this running copy, even if another copy is installed beside it.
  const virtualModules = {
    holdpoint: sdk,
    'holdpoint/agents': await import('../../agents/index.ts'),
    'holdpoint/ai-sdk': await import('../../providers/ai-sdk/index.ts'),
    'holdpoint/testing': await import('../../testing/index.ts'),
  };
  const { compilerOptionsFor } = await import('./compiler-options.ts');
  const { options, fault } = compilerOptionsFor(path);
  const jiti = createJiti(path, { ...options, virtualModules });
  const { port1: imported, port2 } = new MessageChannel();
  register('./import-hooks.js', import.meta.url, { data: port2, transferList: [port2] });
  try {
    const { default: exported } = await jiti.import<{ default?: Config }>(path);
    if (exported?.agents === undefined) throw new Error('Its default export must be defineConfig({ agents }).');
    const loaded = new Set([path, ...Object.keys(jiti.cache), ...pathsReported(imported)]);
    const files = [...loaded].filter((file) => !file.includes('node_modules') && existsSync(file)).toSorted();
    return { config: defineConfig(exported), revision: digestOfFiles(files), files };
  } catch (error) {
    throw new Error(`Cannot load ${path}: ${messageOf(error)}${fault ? `\n${fault}` : ''}`, { cause: error });
  } finally {
    imported.close();
  }
}

function* pathsReported(port: MessagePort): Generator<string> {
  for (let report; (report = receiveMessageOnPort(port));) yield fileURLToPath(report.message as string);
}

function digestOfFiles(paths: string[]): string {
  const hash = createHash('sha256');
  for (const path of paths) hash.update(readFileSync(path));
  return hash.digest('hex').slice(0, 12);
}
