import { printable } from '../../evals/report/terminal.ts';
import { messageOf } from '../../graph/errors.ts';

/**
 * Exits with 0 or 1 as `work` answers, and with 2 if it throws, so that CI can tell a regression from a broken file.
 * The process is ended outright, because a config may hold connections open.
 */
export async function exitAfter(work: () => Promise<boolean>): Promise<never> {
  const code = await work().then(
    (ok) => (ok ? 0 : 1),
    (error: unknown) => {
      process.stderr.write(`${messageOf(error).split('\n').map(printable).join('\n')}\n`);
      return 2;
    },
  );
  for (const stream of [process.stdout, process.stderr]) await new Promise((flushed) => stream.write('', flushed));
  process.exit(code);
}
