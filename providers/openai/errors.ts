import { ModelError } from '../../sdk/errors.ts';
import type { ModelRequest } from '../../sdk/models/model.ts';
import type { Usage } from '../../sdk/models/usage.ts';
import { isJson, type ProviderFault, type Quirk } from './protocol.ts';

export interface Rejection {
  fault: ProviderFault;
  /** Unset for an error inside a stream. */
  status?: number;
  headers?: Headers;
}

const LONGEST_QUOTE = 500;
const OVERFLOW =
  /context[ _](length|window|size)|prompt is too long|input is too long|maximum number of tokens allowed|range of input length/i;

/** Gives a provider's error one of our codes, and says whether another attempt may help. */
export function errorOf(name: string, { fault, status, headers }: Rejection, usage: Usage | null = null): ModelError {
  const said = wordsOf(fault).slice(0, LONGEST_QUOTE);
  const { code, transient } = classify(fault, status ?? statusWithin(fault));
  const message = `Model "${name}" answered with ${status ? `HTTP ${status}` : 'an error'}: ${said}`;
  return new ModelError(code, message, { transient, usage, retryAfterMs: headers && retryAfterMs(headers) });
}

function classify(fault: ProviderFault, status: number | undefined): { code: string; transient?: boolean } {
  const is = (...labels: string[]): boolean => labels.some((label) => label === fault.code || label === fault.type);
  if (is('insufficient_quota') || status === 402) return { code: 'QUOTA_EXCEEDED' };
  if (is('rate_limit_exceeded') || status === 429) return { code: 'RATE_LIMITED', transient: true };
  if (is('context_length_exceeded') || OVERFLOW.test(wordsOf(fault))) return { code: 'CONTEXT_OVERFLOW' };
  if (is('tool_use_failed')) return { code: 'INVALID_TOOL_USE' };
  if (is('content_filter', 'content_policy_violation', 'invalid_prompt')) return { code: 'MODEL_REFUSED' };
  if (status === 401 || status === 403) return { code: 'MODEL_UNAUTHORIZED' };
  const isOurFault = status ? status < 500 && status !== 408 && status !== 409 : is('invalid_request_error');
  return isOurFault ? { code: 'MODEL_REQUEST_INVALID' } : { code: 'MODEL_UNAVAILABLE', transient: true };
}

function wordsOf(fault: ProviderFault): string {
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

/** What of this request the server may have objected to, if it is something that we can do without. */
export function quirksBehind({ fault, status }: Rejection, request: ModelRequest): Quirk[] {
  if (status !== 400 && status !== 422) return [];
  const said = `${String(fault.param)} ${wordsOf(fault)}`;
  const isUnsupported = /unsupported|not support|unavailable|unknown|unrecognized|not permitted/i.test(said);
  const calls = request.messages.flatMap((message) => message.tool_calls ?? []);
  const suspected: Record<Quirk, boolean> = {
    max_tokens: request.maxTokens !== undefined && isUnsupported && said.includes('max_tokens'),
    temperature: request.temperature !== undefined && isUnsupported && said.includes('temperature'),
    stream_options: said.includes('stream_options'),
    json_schema:
      Boolean(request.format) && isUnsupported && /response.format/.test(said) && !/invalid schema/i.test(said),
    broken_arguments: calls.some((call) => !isJson(call.function.arguments)),
  };
  return (Object.keys(suspected) as Quirk[]).filter((quirk) => suspected[quirk]);
}
