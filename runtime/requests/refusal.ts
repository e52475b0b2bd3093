import type { z } from 'zod';
import { describeIssues, GraphError, HoldpointError } from '../../graph/errors.ts';

/** A request that cannot be met, through no fault of the system. `kind` says why, and decides the HTTP status. */
export class Refusal extends HoldpointError {
  override name = 'Refusal';

  constructor(
    readonly kind:
      | 'invalid'
      | 'unauthenticated'
      | 'forbidden'
      | 'missing'
      | 'unsupported'
      | 'conflict'
      | 'limited'
      | 'unavailable',
    code: string,
    message: string,
    readonly retryAfterSeconds?: number,
  ) {
    super(code, message);
  }
}

/** Also for what belongs to someone else, whose existence is not the caller's to know. */
export function notFound(what: string): Refusal {
  return new Refusal('missing', 'NOT_FOUND', `There is no such ${what}.`);
}

export function conflict(code: string, message: string): Refusal {
  return new Refusal('conflict', code, message);
}

export function invalid(message: string): Refusal {
  return new Refusal('invalid', 'INVALID_REQUEST', message);
}

export function parseRequest<Value>(schema: z.ZodType<Value>, given: unknown, ...root: string[]): Value {
  const parsed = schema.safeParse(given);
  if (!parsed.success) throw invalid(describeIssues(parsed.error, ...root));
  return parsed.data;
}

/** What a graph refuses in a caller's values is the caller's to mend. */
export function asRequest<Value>(parse: () => Value): Value {
  try {
    return parse();
  } catch (error) {
    throw error instanceof GraphError ? invalid(error.message) : error;
  }
}
