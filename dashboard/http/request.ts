import type { Problem } from '../../api/types.ts';

export type Query = Record<string, string | number | null | undefined>;

/** The server answered, and said no. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
  ) {
    super(detail);
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof Refused && error.status === status;
}

/** Leaves out the parameters that are empty. */
export function urlOf(path: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

async function answerTo<Result>(url: string, request: RequestInit): Promise<Result> {
  const response = await fetch(url, request);
  // A proxy's error page is not JSON.
  const body: unknown = response.headers.get('content-type')?.includes('json') ? await response.json() : undefined;
  if (response.ok) return body as Result;
  const { code = 'HTTP', detail = `HTTP ${response.status}` } = (body ?? {}) as Partial<Problem>;
  throw new Refused(response.status, code, detail);
}

export function get<Result>(url: string, signal?: AbortSignal): Promise<Result> {
  return answerTo(url, { signal });
}

export function post<Result>(url: string, body: unknown = {}): Promise<Result> {
  return answerTo(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
}

export function remove(url: string): Promise<unknown> {
  return answerTo(url, { method: 'DELETE' });
}
