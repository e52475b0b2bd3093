import { execFile } from 'node:child_process';
import { copyFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startServer } from '../support/server-process.ts';
import { newStorage } from '../support/storage.ts';

export const ADMIN = { email: 'owner@shop.example', password: 'a password for the test' };

const CONFIG = `
module.exports = require('@medusajs/framework/utils').defineConfig({
  admin: { disable: true },
  projectConfig: {
    databaseUrl: process.env.DATABASE_URL,
    http: { jwtSecret: 'test', cookieSecret: 'test', storeCors: '', adminCors: '', authCors: '' },
  },
});`;

/** A real Medusa with an empty store and one admin, on a database of its own. */
export async function startMedusa() {
  const installed = process.env.TEST_MEDUSA_FOLDER!;
  const cli = join(installed, 'node_modules/@medusajs/cli/cli.js');
  const databaseUrl = (await newStorage()).env.DATABASE_URL!;
  const env = {
    PATH: process.env.PATH,
    DATABASE_URL: databaseUrl,
    MEDUSA_DISABLE_TELEMETRY: 'true',
    XDG_CONFIG_HOME: '.',
  };
  const server = await startServer({
    path: process.execPath,
    args: (port) => [cli, 'start', '--host=127.0.0.1', `--port=${port}`],
    url: (port) => `http://127.0.0.1:${port}`,
    async prepare(cwd) {
      await symlink(join(installed, 'node_modules'), join(cwd, 'node_modules'));
      await copyFile(join(installed, 'package.json'), join(cwd, 'package.json'));
      await writeFile(join(cwd, 'medusa-config.js'), CONFIG);
      const run = (...args: string[]) => promisify(execFile)(process.execPath, [cli, ...args], { cwd, env });
      await run('db:migrate');
      await run('user', '--email', ADMIN.email, '--password', ADMIN.password);
    },
    ready: /Server is ready/,
    spawnOptions: { env },
    crashSignal: 'SIGKILL',
  });
  return { url: server.url, databaseUrl, stop: () => server.stop() };
}
