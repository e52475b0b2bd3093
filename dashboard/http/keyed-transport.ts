import { ApiError } from '../../client/api-error.ts';
import { newKey, Transport, withQuery, type ApiRequest } from '../../client/transport.ts';
import { keep, readKept } from './kept.ts';

/** One key for each thing, such as "/agents/refund". Else "pause", after a lost "pause" and a "resume", would be a repeat. */
const nameOfKey = (path: string): string => `write ${path.split('/', 3).join('/')}`;

/** For a write that was read back and found made. The same write again is then a new one. */
export function releaseKey(path: string): void {
  keep(nameOfKey(path), '');
}

/**
 * Gives every write an `Idempotency-Key`, and keeps that key until the write is known to have been made. So a person who
 * tries again, even after a reload, is given the first answer, and nothing is done twice.
 */
export class KeyedTransport extends Transport {
  override async json<Result>(request: ApiRequest): Promise<Result> {
    const { method, path, query, body } = request;
    if (method === 'GET') return super.json(request);
    const asked = JSON.stringify([method, withQuery(path, query), body]);
    // A write to a whole list, such as "/keys", makes a thing of its own, and must not displace the key of another.
    const name = path.lastIndexOf('/') === 0 ? `write ${asked}` : nameOfKey(path);
    const [keptKey = '', keptAsked] = readKept(name).split('\n');
    const key = keptAsked === asked ? keptKey : newKey();
    const release = (): unknown => readKept(name).startsWith(key) && keep(name, '');

    keep(name, `${key}\n${asked}`);
    try {
      const headers = { ...request.headers, 'idempotency-key': key };
      const result = await super.json<Result>({ ...request, headers, isRepeatable: true });
      release();
      return result;
    } catch (error) {
      // A conflict is the server's last word on this key. Any other refusal says nothing of an earlier attempt.
      if (error instanceof ApiError && error.status === 409) release();
      throw error;
    }
  }
}

/** Whether the write that failed so may have been made all the same. */
export function isInDoubt(error: unknown): boolean {
  if (!(error instanceof ApiError) || error.idempotencyKey === undefined) return false;
  return error.status === undefined || error.status === 408 || error.status >= 500;
}
