import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

/** Gives the output of a program that succeeds, and fails with that of one that does not. */
export async function runPython(program: string, args: string[], env: Record<string, string> = {}) {
  // These programs leave caches where they run.
  const cwd = await mkdtemp(join(tmpdir(), 'holdpoint-python-'));
  const child = spawn(join(process.env.TEST_PYTHON_BIN!, program), args, {
    cwd,
    env: { PYTHONDONTWRITEBYTECODE: '1', ...env },
  });
  const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  await rm(cwd, { recursive: true });
  if (code !== 0) throw new Error(`${program} exited with ${code}:\n${output}${errors}`);
  return output;
}

export const pytest = (file: string, env: Record<string, string>) =>
  runPython('pytest', ['-q', '--tb=short', '-p', 'no:cacheprovider', join(process.cwd(), 'test/python', file)], env);
