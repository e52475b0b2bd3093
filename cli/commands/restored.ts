import { acceptRestore } from '../../runtime/restore/accept-restore.ts';
import { asOperator } from '../boot/as-operator.ts';

export function restored(): Promise<void> {
  return asOperator(async (runtime, caller) => {
    const { backupAt, runs, schedules } = await acceptRestore(runtime, caller);
    const lines = [
      `This database was last in use at ${backupAt.toISOString()}.`,
      `Runs that may have gone further since then: ${runs}. Schedules that may have fired: ${schedules}.`,
      'Their idempotent effects are sent under the same keys. Any other effect of theirs waits for a person, in the inbox.',
      'Revoke again the keys, and erase again the users, that you have revoked or erased since then. Then start Holdpoint.',
    ];
    process.stdout.write(`${lines.join('\n')}\n`);
  });
}
