import { isPlainObject } from './json.ts';

/** Whether the other side took the call as pending, and no report has said how it ended. */
export function isUnconfirmed({ result, paid }: { result?: unknown; paid?: number | null | undefined }): boolean {
  return typeof paid !== 'number' && isPlainObject(result) && result.status === 'pending';
}
