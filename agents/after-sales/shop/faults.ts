import { ToolError } from 'holdpoint';
import { needsPerson } from '../../json-api.ts';
import type { ShopWrite } from './shop.ts';

export const MISCONFIGURED = 'SHOP_MISCONFIGURED';

/** A fault that only staff can mend, such as a wrong token. It is no outage, so it is not retried and opens no breaker. */
export function misconfigured(cause: string, advice: string): ToolError {
  return new ToolError(MISCONFIGURED, `${cause} ${advice}`);
}

/** A refusal says that this attempt did nothing. After an earlier attempt, only a person can say that neither did. */
export async function doubtingResends<Value>({ attempt }: ShopWrite, work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    throw attempt > 1 && error instanceof ToolError && !error.transient ? needsPerson('SHOP', error.message) : error;
  }
}
