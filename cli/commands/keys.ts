import { issueKey, keyFilterSchema, listKeys, newKeySchema, withdrawKey } from '../../runtime/access/manage-keys.ts';
import { parseRequest } from '../../runtime/requests/refusal.ts';
import { asOperator } from '../boot/as-operator.ts';

function print(value: object): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

export function createKey(options: object): Promise<void> {
  const request = parseRequest(newKeySchema, options);
  return asOperator(async (runtime, caller) => print(await issueKey(runtime, caller, request)));
}

export function printKeys(options: object): Promise<void> {
  const filter = parseRequest(keyFilterSchema, options);
  return asOperator(async (runtime, caller) => {
    do {
      const page = await listKeys(runtime, caller, filter);
      page.data.forEach(print);
      filter.cursor = page.nextCursor ?? undefined;
    } while (filter.cursor);
  });
}

export function revokeKey(id: string): Promise<void> {
  return asOperator(async (runtime, caller) => print(await withdrawKey(runtime, caller, id)));
}
