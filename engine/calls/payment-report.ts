/** A payment that the other side accepted can still fail, in whole or in part. A node then reports what was really paid. */
import { HoldpointError } from '../../graph/errors.ts';
import { isUnconfirmed } from '../../graph/unconfirmed.ts';
import type { Call } from '../journal.ts';
import type { CheckedReport } from '../run-requests.ts';

/**
 * The call, among those of the report's run, that the report changes. A sum only ever falls, so a report that is repeated
 * or comes late changes none. Nor does one on a call that has no sum, since the ledger does not have it.
 */
export function callToCorrect(calls: Call[], { tool, key, paid }: CheckedReport): Call | undefined {
  const [call, another] = calls.filter(
    (each) => each.effect && each.status === 'succeeded' && each.name === tool && (key ?? each.key) === each.key,
  );
  if (!call) throw new HoldpointError('NOT_FOUND', `The run has no such effect of "${tool}" that has succeeded.`);
  if (another)
    throw new HoldpointError('INVALID_REQUEST', `The run called "${tool}" more than once. Give the call's "key".`);
  if (!call.money) return undefined;
  const sent = Math.abs(call.money.amount);
  if (paid > sent) throw new HoldpointError('INVALID_REQUEST', `"paid" is ${paid}, and only ${sent} was sent.`);
  return paid < (call.paid ?? sent) || isUnconfirmed(call) ? call : undefined;
}
