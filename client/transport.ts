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

export interface Call {
  method: 'GET' | 'POST';
  path: string;
  query?: Record<string, string | number | undefined>;
  headers?: Record<string, string>;
  body?: object;
  /** Whether carrying it out twice is the same as once. */
  isRepeatable?: boolean;
  signal?: AbortSignal | undefined;
}

const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 10_000;
/** A caller would sooner be told than be kept waiting for longer. Holdpoint's own limits ask for at most this. */
const MAX_RETRY_AFTER_MS = 60_000;

/** Sends requests, and repeats those that are safe to repeat. */
export class Transport {
  readonly timeoutMs: number;

  constructor(private readonly options: ClientOptions) {
    // Such a mistake would be retried as a fault of the network. A page may give a path on its own origin.
    if (!/^(https?:\/\/|\.*\/|$)/i.test(options.url))
      throw new TypeError('"url" must be such as http://127.0.0.1:3000.');
    this.timeoutMs = options.timeoutMs ?? 30_000;
  }

  async json<Result>(call: Call): Promise<Result> {
    const allowedMs = Math.ceil(this.timeoutMs + Number(call.query?.wait ?? 0) * 1000);
    for (let failures = 1; ; failures++) {
      try {
        const response = await this.open(call, 'application/json', AbortSignal.timeout(allowedMs));
        return (await response.json().catch((error: unknown) => Promise.reject(noAnswer(error)))) as Result;
      } catch (error) {
        await this.backOff(call, error, failures);
      }
    }
  }

  /** One attempt. It gives an answer of this media type, or throws. */
  async open(call: Call, mediaType: string, cutOff: AbortSignal): Promise<Response> {
    const { url, key, fetch: send = fetch } = this.options;
    const given = Object.entries(call.query ?? {}).filter(([, value]) => value !== undefined);
    const query = new URLSearchParams(Object.fromEntries(given.map(([name, value]) => [name, String(value)])));
    const request = {
      method: call.method,
      // Made here, so that a key which no header can hold is not taken for a fault of the network.
      headers: new Headers({
        accept: mediaType,
        authorization: `Bearer ${typeof key === 'function' ? await key() : key}`,
        ...(call.body && { 'content-type': 'application/json' }),
        ...call.headers,
      }),
      body: call.body && JSON.stringify(call.body),
      signal: call.signal ? AbortSignal.any([call.signal, cutOff]) : cutOff,
    };
    try {
      const response = await send(`${url.replace(/\/+$/, '')}/v1${call.path}?${query.toString()}`, request);
      if (response.ok && response.headers.get('content-type')?.startsWith(mediaType)) return response;
      throw await errorIn(response);
    } catch (error) {
      throw error instanceof ApiError ? error : noAnswer(error);
    }
  }

  /** Waits until the next attempt is due, or throws the error if there is to be none. */
  async backOff(call: Call, error: unknown, failures: number): Promise<void> {
    call.signal?.throwIfAborted();
    if (!(error instanceof ApiError)) throw error;
    error.idempotencyKey = call.headers?.['idempotency-key'];
    const { retryAfterMs = 0 } = error;
    const isSpent = failures > (this.options.retries ?? 5) || retryAfterMs > MAX_RETRY_AFTER_MS;
    if (isSpent || !mayRepeat(call, error)) throw error;
    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), MAX_BACKOFF_MS);
    await sleep(retryAfterMs + backoffMs * (0.5 + Math.random() / 2), call.signal);
  }
}

function mayRepeat({ method, isRepeatable = method === 'GET' }: Call, { status, code }: ApiError): boolean {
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
