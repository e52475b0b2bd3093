import { ToolError } from 'holdpoint';

/** A fault that says nothing of whether the request was carried out. `retryAfter` is the HTTP header's value. */
export function unavailable(message: string, retryAfter?: string | null): ToolError {
  return new ToolError('SHOP_UNAVAILABLE', message, { transient: true, retryAfterMs: delayOf(retryAfter ?? '') });
}

function delayOf(retryAfter: string): number | undefined {
  const delay = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return delay > 0 ? delay : undefined;
}
