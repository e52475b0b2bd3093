import { messageOf } from '../../graph/errors.ts';
import { ModelError } from '../../sdk/errors.ts';
import type { Usage } from '../../sdk/models/usage.ts';

/** An error as providers word it, in a response's body or inside a stream. */
export interface ProviderFault {
  message?: unknown;
  code?: unknown;
  type?: unknown;
  param?: unknown;
  status_code?: unknown;
}

export interface Rejection {
  fault: ProviderFault;
  /** Unset for an error inside a stream. */
  status?: number;
  headers?: Headers;
}

const LONGEST_QUOTE = 500;
const OVERFLOW =
  /context[ _](length|window|size)|prompt is too long|input is too long|maximum number of tokens allowed|range of input length|maximum prompt length/i;
/** Anthropic says the first, and Google the second, with a 400. */
const NO_CREDIT = /credit balance is too low/i;
const WRONG_KEY = /API key (not valid|expired)/i;

/** Gives a provider's error one of our codes, and says whether another attempt may help. */
export function errorOf(name: string, { fault, status, headers }: Rejection, usage: Usage | null = null): ModelError {
  const said = wordsOf(fault).slice(0, LONGEST_QUOTE);
  const { code, transient } = classify(fault, status ?? statusWithin(fault));
  const message = `Model "${name}" answered with ${status ? `HTTP ${status}` : 'an error'}: ${said}`;
  return new ModelError(code, message, { transient, usage, retryAfterMs: headers && retryAfterMs(headers) });
}

function classify(fault: ProviderFault, status: number | undefined): { code: string; transient?: boolean } {
  const is = (...labels: string[]): boolean => labels.some((label) => label === fault.code || label === fault.type);
  if (is('insufficient_quota') || status === 402 || NO_CREDIT.test(wordsOf(fault))) return { code: 'QUOTA_EXCEEDED' };
  if (is('rate_limit_exceeded', 'rate_limit_error') || status === 429) return { code: 'RATE_LIMITED', transient: true };
  if (is('context_length_exceeded') || status === 413 || OVERFLOW.test(wordsOf(fault)))
    return { code: 'CONTEXT_OVERFLOW' };
  if (is('tool_use_failed', 'MALFORMED_FUNCTION_CALL')) return { code: 'INVALID_TOOL_USE' };
  if (is('content_filter', 'content_policy_violation', 'invalid_prompt')) return { code: 'MODEL_REFUSED' };
  if (status === 401 || status === 403 || WRONG_KEY.test(wordsOf(fault))) return { code: 'MODEL_UNAUTHORIZED' };
  const isOurFault = status ? status < 500 && status !== 408 && status !== 409 : is('invalid_request_error');
  return isOurFault ? { code: 'MODEL_REQUEST_INVALID' } : { code: 'MODEL_UNAVAILABLE', transient: true };
}

export function wordsOf(fault: ProviderFault): string {
  return typeof fault.message === 'string' ? fault.message : JSON.stringify(fault);
}

function statusWithin({ status_code, code }: ProviderFault): number | undefined {
  return [status_code, code].map(Number).find((status) => status >= 400 && status < 600);
}

function retryAfterMs(headers: Headers): number | undefined {
  const after = headers.get('retry-after') ?? '';
  const exact = Number.parseFloat(headers.get('retry-after-ms') ?? '');
  const wait = [exact, after ? Number(after) * 1000 : Number.NaN, Date.parse(after) - Date.now()].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

export function unreachable(name: string, error: unknown): ModelError {
  let cause = error as Error;
  while (cause?.cause) cause = cause.cause as Error;
  const message = `Model "${name}" could not be reached: ${messageOf(cause) || messageOf(error)}`;
  return new ModelError('MODEL_UNAVAILABLE', message, { transient: true, cause: error });
}
