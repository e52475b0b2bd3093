/** `holdpoint/client`, signed in by the session's cookie. `transport` reaches the routes that it has no method for. */
import { ApiError } from '../../client/api-error.ts';
import { clientOver } from '../../client/create-client.ts';
import { Transport } from '../../client/transport.ts';
import { KeyedTransport } from './keyed-transport.ts';

/** A person is waiting, so a failure is shown after one more try. */
export const transport = new KeyedTransport({ url: '', retries: 1 });
export const holdpoint = clientOver(transport);

/** Its streams reconnect for as long as the page is open. */
export const streaming = clientOver(new Transport({ url: '', retries: Infinity }));

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}
