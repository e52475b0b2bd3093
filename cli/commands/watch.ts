/**
 * `holdpoint start --watch`. A module cannot be unloaded, so each edit gets a new process. That process loads the config
 * while the old one still serves, and is given the port and the database only if that worked.
 */
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { watch as watchFiles } from 'chokidar';
import { ENV_FILE } from '../boot/env-file.ts';
import { configPath } from '../boot/load-config.ts';
import type { Environment } from '../boot/settings.ts';

/** An editor may write a file twice, or several at once. */
const SETTLE_MS = 100;
const CODE = /\.([cm]?[jt]sx?|json)$/;
const NOT_OURS = /(^|[\\/])(node_modules|\.[^.\\/][^\\/]*)([\\/]|$)/;

/** The two messages between the watcher and a process of its own. */
export interface Loaded {
  files: string[];
}
export interface TakeOver {
  isReload: boolean;
}

interface Server {
  child: ChildProcess;
  exited: Promise<unknown>;
}

const say = (line: string): void => void process.stderr.write(`holdpoint: ${line}\n`);

/** `env` is the environment without `.env`, which each process reads anew. */
export async function watch(env: Environment): Promise<void> {
  const config = configPath(process.env.HOLDPOINT_CONFIG?.trim() || undefined);
  if (!existsSync(config)) throw new Error(`There is no ${config} to watch. "holdpoint init" writes one.`);
  const [folder, envFile] = [dirname(config), resolve(ENV_FILE)];
  const reloader = new Reloader(env, (files) => watcher.add(files));
  const watcher = watchFiles([folder, envFile], {
    ignoreInitial: true,
    ignored: (path) => path !== envFile && !reloader.imports(path) && NOT_OURS.test(relative(folder, path)),
  })
    .on('all', (_event, path) => {
      // A config that failed to load has not listed its imports, so any code file may be the one that mends it.
      if (path === envFile || reloader.imports(path) || (!reloader.isCurrent && CODE.test(path))) reloader.reloadSoon();
    })
    .on('error', (error) => say(`Some edits may go unseen: ${String(error)}`));
  await new Promise<void>((ready) => watcher.once('ready', ready));
  reloader.reloadSoon();

  await new Promise((stop) => process.on('SIGTERM', stop).on('SIGINT', stop));
  await Promise.all([watcher.close(), reloader.close()]);
}

class Reloader {
  /** The process that serves has loaded the files as they are now. */
  isCurrent = false;
  #files = new Set<string>();
  #serving: Server | undefined;
  #loading: Server | undefined;
  #timer: NodeJS.Timeout | undefined;
  /** One process at a time takes over. */
  #takingOver = Promise.resolve();

  constructor(
    private readonly env: Environment,
    private readonly onLoaded: (files: string[]) => unknown,
  ) {}

  imports(path: string): boolean {
    return this.#files.has(path);
  }

  reloadSoon(): void {
    this.isCurrent = false;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#load(), SETTLE_MS);
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.#dropLoading();
    await this.#takingOver;
    await this.#stopServing();
  }

  #load(): void {
    this.#dropLoading();
    const child = fork(new URL('watched-process.js', import.meta.url), { env: this.env });
    const server = { child, exited: once(child, 'exit') };
    this.#loading = server;
    child.on('message', (message: Partial<Loaded> | null) => {
      // A config's own code may send messages too.
      const files = message?.files;
      if (files) this.#takingOver = this.#takingOver.then(() => this.#replaceServing(server, files));
    });
    child.once('exit', () => this.#onExit(server));
  }

  async #replaceServing(server: Server, files: string[]): Promise<void> {
    if (server !== this.#loading) return;
    this.#loading = undefined;
    this.#files = new Set(files);
    this.isCurrent = true;
    this.onLoaded(files);
    const isReload = this.#serving !== undefined;
    if (isReload) say('Reloading.');
    await this.#stopServing();
    this.#serving = server;
    server.child.send({ isReload } satisfies TakeOver, () => this.#onExit(server));
  }

  #onExit(server: Server): void {
    if (server.child.exitCode === null && server.child.signalCode === null) return;
    if (server === this.#serving) this.#serving = undefined;
    else if (server === this.#loading) this.#loading = undefined;
    else return;
    this.isCurrent = false;
    say(
      `${this.#serving ? 'The agents from before this edit are still running' : 'Not running'}. Save a change to try again.`,
    );
  }

  #dropLoading(): void {
    // The process has neither the port nor the database yet, and may be stuck in a loop in the config.
    this.#loading?.child.kill('SIGKILL');
    this.#loading = undefined;
  }

  async #stopServing(): Promise<void> {
    const server = this.#serving;
    this.#serving = undefined;
    server?.child.kill();
    await server?.exited;
  }
}
