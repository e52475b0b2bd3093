import type { Problem } from '../api/problem.ts';

interface Details {
  status?: number;
  retryAfterMs?: number;
  cause?: unknown;
}

/** A request that was refused, or that got no answer. */
export class ApiError extends Error {
  override name = 'ApiError';
  /** Undefined if no answer came. */
  readonly status: number | undefined;
  readonly retryAfterMs: number | undefined;
  /** Of a submission. Submit again with it, and the run is still made at most once. */
  idempotencyKey: string | undefined;

  constructor(
    /** The problem's code; `NO_ANSWER` if none came, and `UNEXPECTED_ANSWER` if it was not Holdpoint's. */
    readonly code: string,
    message: string,
    { status, retryAfterMs, cause }: Details = {},
  ) {
    super(message, { cause });
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }
}

export function noAnswer(cause: unknown): ApiError {
  return new ApiError('NO_ANSWER', `Holdpoint gave no answer (${String(rootOf(cause))}).`, { cause });
}

/** Node says only "fetch failed", and has the reason within: one for each address of the host. */
function rootOf(error: unknown): unknown {
  const { cause, errors } = Object(error) as Partial<AggregateError>;
  const inner: unknown = errors?.[0] ?? cause;
  return inner ? rootOf(inner) : error;
}

/** The error for a response that was not a success. A proxy's error page is not in the API's problem format. */
export async function errorIn(response: Response): Promise<ApiError> {
  const { status, headers, url } = response;
  const details = { status, retryAfterMs: millisecondsIn(headers.get('retry-after')) };
  if (headers.get('content-type')?.startsWith('application/problem+json')) {
    const { code, detail } = (await response.json()) as Problem;
    return new ApiError(code, detail, details);
  }
  await response.body?.cancel();
  return new ApiError('UNEXPECTED_ANSWER', `${url} answered ${status}, but not as Holdpoint's API does.`, details);
}

/** `Retry-After` is in seconds, or a date. */
function millisecondsIn(header: string | null): number | undefined {
  if (!header) return undefined;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}
