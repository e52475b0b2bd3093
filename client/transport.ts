import { ApiError, errorIn, noAnswer } from './api-error.ts';

export interface ClientOptions {
  /** Where Holdpoint is served, without `/v1`. */
  url: string;
  /** A key or an end user's token. A function is asked before each attempt, so it can renew one. */
  key: string | (() => string | Promise<string>);
  /** How often a request is repeated, and a stream reconnects in vain. The default is 5. */
  retries?: number;
  /** How long the server may be silent, beyond any `wait`. The default is 30,000. */
  timeoutMs?: number;
  fetch?: typeof fetch;
}

/** With no `key`, a request carries only the browser's cookie, which is how the dashboard is signed in. */
type TransportOptions = Omit<ClientOptions, 'key'> & Partial<ClientOptions>;

export type Query = Record<string, string | number | boolean | null | undefined>;

export interface ApiRequest {
  method: 'GET' | 'POST' | 'DELETE';
  /** Below `/v1`. */
  path: string;
  query?: Query;
  headers?: Record<string, string>;
  body?: object;
  /** Whether carrying it out twice is the same as once. */
  isRepeatable?: boolean;
  /** In place of the transport's own. */
  timeoutMs?: number;
  signal?: AbortSignal | undefined;
}

const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 10_000;
/** A caller would sooner be told than be kept waiting for longer. Holdpoint's own limits ask for at most this. */
const MAX_RETRY_AFTER_MS = 60_000;

/** Sends requests, and repeats those that are safe to repeat. */
export class Transport {
  readonly timeoutMs: number;

  constructor(private readonly options: TransportOptions) {
    // A malformed URL would be retried as a fault of the network. A page may give a path on its own origin.
    if (!/^(https?:\/\/|\.*\/|$)/i.test(options.url))
      throw new TypeError('"url" must be such as http://127.0.0.1:3000.');
    this.timeoutMs = options.timeoutMs ?? 30_000;
  }

  get<Result>(path: string, query?: Query, signal?: AbortSignal): Promise<Result> {
    return this.json({ method: 'GET', path, query, signal });
  }

  post<Result>(path: string, body?: object): Promise<Result> {
    return this.json({ method: 'POST', path, body });
  }

  async json<Result>(request: ApiRequest): Promise<Result> {
    const allowedMs = Math.ceil((request.timeoutMs ?? this.timeoutMs) + Number(request.query?.wait ?? 0) * 1000);
    for (let failures = 1; ; failures++) {
      try {
        const response = await this.open(request, 'application/json', AbortSignal.timeout(allowedMs));
        return (await response.json().catch((error: unknown) => Promise.reject(noAnswer(error)))) as Result;
      } catch (error) {
        await this.backOff(request, error, failures);
      }
    }
  }

  /** One attempt. It gives an answer of this media type, or throws. */
  async open(request: ApiRequest, mediaType: string, cutOff: AbortSignal): Promise<Response> {
    const { url, key, fetch: send = fetch } = this.options;
    const init = {
      method: request.method,
      // Made here, so that a key which no header can hold is not taken for a fault of the network.
      headers: new Headers({
        accept: mediaType,
        ...(key !== undefined && { authorization: `Bearer ${typeof key === 'function' ? await key() : key}` }),
        ...(request.body && { 'content-type': 'application/json' }),
        ...request.headers,
      }),
      body: request.body && JSON.stringify(request.body),
      signal: request.signal ? AbortSignal.any([request.signal, cutOff]) : cutOff,
    };
    try {
      const response = await send(`${url.replace(/\/+$/, '')}/v1${withQuery(request.path, request.query)}`, init);
      if (response.ok && response.headers.get('content-type')?.startsWith(mediaType)) return response;
      throw await errorIn(response);
    } catch (error) {
      throw error instanceof ApiError ? error : noAnswer(error);
    }
  }

  /** Waits until the next attempt is due, or throws the error if there is to be none. */
  async backOff(request: ApiRequest, error: unknown, failures: number): Promise<void> {
    request.signal?.throwIfAborted();
    if (!(error instanceof ApiError)) throw error;
    error.idempotencyKey = request.headers?.['idempotency-key'];
    const { retryAfterMs = 0 } = error;
    const isSpent = failures > (this.options.retries ?? 5) || retryAfterMs > MAX_RETRY_AFTER_MS;
    if (isSpent || !mayRepeat(request, error)) throw error;
    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), MAX_BACKOFF_MS);
    await sleep(retryAfterMs + backoffMs * (0.5 + Math.random() / 2), request.signal);
  }
}

/** Leaves out the parameters that are null or undefined. */
export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  return given.length > 0 ? `${path}?${String(new URLSearchParams(given as [string, string][]))}` : path;
}

/** Browsers keep `randomUUID` from pages that are not on HTTPS. */
export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

function mayRepeat({ method, isRepeatable = method === 'GET' }: ApiRequest, { status, code }: ApiError): boolean {
  const wasTurnedAway = status === 429 || code === 'KEYS_UNAVAILABLE';
  const mayHaveHappened = status === undefined || status === 408 || status >= 500;
  return wasTurnedAway || (mayHaveHappened && isRepeatable);
}

async function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  await new Promise<void>((resolve) => {
    const timer = setTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    }
  });
  signal?.throwIfAborted();
}
