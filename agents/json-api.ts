/** How the bundled agents' tools speak HTTP. Its one hard job is to tell a refusal from an outage. */
import { parseJsonKeepingDigits, ToolError, z, type ToolContext } from 'holdpoint';

type Read = Pick<ToolContext, 'signal' | 'traceparent'>;
type Write = Read & Pick<ToolContext, 'idempotencyKey' | 'attempt'>;

export interface JsonApi {
  get<T>(path: string, schema: z.ZodType<T>, call: Read): Promise<T>;
  /** As `get`, but a 404 is null. */
  find<T>(path: string, schema: z.ZodType<T>, call: Read): Promise<T | null>;
  post<T>(path: string, body: object, schema: z.ZodType<T>, call: Write): Promise<T>;
  /** For a service whose statuses have other meanings. It throws only if no answer comes. */
  send(path: string, call: Read, init?: Outgoing): Promise<Answer>;
  /** Takes an answer that is no success, or does not fit the schema, for an outage. */
  parse<T>(answer: Answer, schema: z.ZodType<T>): T;
  describe(answer: Answer): string;
}

interface JsonApiOptions {
  /** The service's name in errors, where it follows "the". */
  name: string;
  /** Errors have the codes `<code>_UNAVAILABLE` and `<code>_REFUSED`. */
  code: string;
  /** Undefined if the service is not set up. Every call then fails as an outage. */
  url: string | undefined;
  /** Sent as a bearer token. */
  token?: string | undefined;
}

export type Outgoing = Omit<RequestInit, 'headers'> & { headers?: Record<string, string> };

export interface Answer {
  status: number;
  text: string;
  retryAfter: string | null;
}

/** The other side timed out, is still working on this key, or is busy. */
const TRY_AGAIN = [408, 409, 425, 429];
/** A server gives these before it looks up the idempotency key, so on a resend they say nothing of the first send. */
const BEFORE_THE_KEY = [401, 403, 404, 405];
/** On a resend, the server knows the key with another body, or finds the body invalid because of the first send. */
const UNPROCESSABLE = 422;
/** Enough of the other side's own words to explain a refusal. */
const EXCERPT_LENGTH = 200;

export function jsonApi({ name, code, url, token }: JsonApiOptions): JsonApi {
  if (url !== undefined && !z.url({ protocol: /^https?$/ }).safeParse(url).success) {
    throw new Error(`The address of the ${name} must be an http or https URL, such as https://example.com/api.`);
  }
  const describe = ({ status, text }: Answer): string =>
    `The ${name} answered ${status}: ${text.slice(0, EXCERPT_LENGTH)}`;

  async function send(path: string, { signal, traceparent }: Read, init: Outgoing = {}): Promise<Answer> {
    if (url === undefined) throw unavailable(code, `No ${name} is set up.`);
    try {
      const headers = {
        accept: 'application/json',
        ...(token && { authorization: `Bearer ${token}` }),
        ...(traceparent && { traceparent }),
        ...init.headers,
      };
      // A redirect that is followed turns a POST into a GET.
      const response = await fetch(
        url.replace(/\/?$/, () => path),
        { ...init, headers, signal, redirect: 'manual' },
      );
      return { status: response.status, text: await response.text(), retryAfter: response.headers.get('retry-after') };
    } catch (error) {
      signal.throwIfAborted();
      throw unavailable(code, `The ${name} did not answer: ${String((error as Error).cause ?? error)}`);
    }
  }

  function parse<T>(answer: Answer, schema: z.ZodType<T>): T {
    if (answer.status >= 300) throw unavailable(code, describe(answer), answer.retryAfter);
    try {
      return schema.parse(parseJsonKeepingDigits(answer.text));
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : 'It is not JSON.';
      throw unavailable(code, `The ${name}'s answer could not be read. ${cause}`);
    }
  }

  return {
    send,
    parse,
    describe,
    get: async (path, schema, call) => parse(await send(path, call), schema),
    async find(path, schema, call) {
      const answer = await send(path, call);
      return answer.status === 404 ? null : parse(answer, schema);
    },
    async post(path, body, schema, call) {
      const headers = { 'content-type': 'application/json', 'idempotency-key': call.idempotencyKey };
      const answer = await send(path, call, { method: 'POST', headers, body: JSON.stringify(body) });
      if (answer.status === UNPROCESSABLE && call.attempt > 1) throw needsPerson(code, describe(answer));
      if (isRefusal(answer.status, call.attempt)) throw new ToolError(`${code}_REFUSED`, describe(answer));
      return parse(answer, schema);
    },
  };
}

/** An id as one part of a path. */
export function segment(id: string): string {
  // A URL reads "." and ".." as steps through the path, however they are encoded.
  // Half of a character cannot be encoded at all.
  if (/^\.{0,2}$|\p{Surrogate}/u.test(id)) throw new ToolError('INVALID_ARGUMENTS', `"${id}" cannot be an id.`);
  return encodeURIComponent(id);
}

/** A fault that says nothing of whether the request was carried out. `retryAfter` is the HTTP header's value. */
export function unavailable(code: string, message: string, retryAfter?: string | null): ToolError {
  return new ToolError(`${code}_UNAVAILABLE`, message, { transient: true, retryAfterMs: delayOf(retryAfter ?? '') });
}

/** As `unavailable`, where another attempt would not tell either. */
export function needsPerson(code: string, message: string): ToolError {
  return new ToolError(`${code}_UNAVAILABLE`, message, { transient: true, retryAfterMs: Infinity });
}

function delayOf(retryAfter: string): number | undefined {
  const delay = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return delay > 0 ? delay : undefined;
}

export function isRefusal(status: number, attempt: number): boolean {
  if (status < 400 || status >= 500 || TRY_AGAIN.includes(status)) return false;
  return attempt === 1 || !BEFORE_THE_KEY.includes(status);
}
