// Medusa is 700 MB, so it is no dependency of the project. It is installed once, into the cache.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import startServers from '../support/start-servers.ts';

const VERSION = '2.23.1';
const PACKAGES = ['medusa', 'framework', 'cli', 'admin-sdk'].map((name) => `@medusajs/${name}@${VERSION}`);

export default async function installMedusa(): Promise<void> {
  if (Number.parseInt(process.versions.node) < 22) throw new Error('Medusa needs Node 22 or later.');
  const folder = join(process.cwd(), `node_modules/.cache/holdpoint/medusa-${VERSION}`);
  // npm writes this file last.
  if (!existsSync(join(folder, 'package-lock.json'))) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{ "private": true }');
    execFileSync('npm', ['install', '--no-audit', '--no-fund', ...PACKAGES], { cwd: folder, stdio: 'inherit' });
  }
  process.env.TEST_MEDUSA_FOLDER = folder;
  await startServers();
}
