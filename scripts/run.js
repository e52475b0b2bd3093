import { spawnSync } from 'node:child_process';

/** Runs a command from the project's root, and exits if it fails. The shell is what finds `.cmd` shims on Windows. */
export function run(command, env = {}) {
  const { status } = spawnSync(command, { shell: true, stdio: 'inherit', env: { ...process.env, ...env } });
  if (status === 0) return;
  console.error(`"${command}" failed.`);
  process.exit(status ?? 1);
}
