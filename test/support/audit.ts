import type { Verification } from '../../api/types.ts';
import type { Client } from './client.ts';
import { until } from './until.ts';

/** Waits until every record is sealed, and gives the verification. */
export function sealed(client: Client) {
  return until(async () => {
    const result = await client.get<Verification>('/v1/audit/verification');
    return result.unsealed.count === 0 && result;
  }, 'the audit trail to be sealed');
}
