import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

export default function installPackages(): void {
  const folder = join(process.cwd(), 'node_modules/.cache/holdpoint/python');
  const requirements = ['--quiet', '--requirement', 'test/python/requirements.txt'];
  execFileSync('python3', ['-m', 'venv', folder], { stdio: 'inherit' });
  execFileSync(join(folder, 'bin/pip'), ['install', ...requirements], { stdio: 'inherit' });
  process.env.TEST_PYTHON_BIN = join(folder, 'bin');
}
