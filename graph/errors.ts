import type { ZodError } from 'zod';

/** The root of Holdpoint's errors. Programs rely on `code`; `message` is for people and may change. */
export class HoldpointError extends Error {
  override name = 'HoldpointError';

  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

type GraphErrorCode =
  | 'INVALID_GRAPH'
  | 'INVALID_UPDATE'
  | 'INVALID_ROUTE'
  | 'CONFLICTING_UPDATES'
  | 'ROUND_LIMIT'
  | 'FAN_OUT_LIMIT'
  | 'UNANSWERED_INTERRUPT';

/** A graph is built wrongly, or one of its nodes broke its rules. */
export class GraphError extends HoldpointError {
  override name = 'GraphError';

  constructor(
    override readonly code: GraphErrorCode,
    message: string,
  ) {
    super(code, message);
  }
}

/** An error as it is stored and shown. */
export type Failure = { code: string; message: string };

export function messageOf(thrown: unknown): string {
  const hasMessage = typeof thrown === 'object' && thrown !== null && 'message' in thrown;
  return String(hasMessage ? thrown.message : thrown);
}

export function failureOf(thrown: unknown, node: string): Failure {
  if (thrown instanceof HoldpointError) return { code: thrown.code, message: thrown.message };
  return { code: 'NODE_FAILED', message: `Node "${node}" threw: ${messageOf(thrown)}` };
}

const ISSUES_SHOWN = 5;

/** One line that names each offending field, as in `items.0.price: Invalid input`. */
export function describeIssues(error: ZodError, ...root: string[]): string {
  const lines = error.issues.slice(0, ISSUES_SHOWN).map(({ path, message }) => {
    const place = [...root, ...path.map(String)].join('.');
    return place ? `${place}: ${message}` : message;
  });
  return lines.join('; ');
}

/** Marks an error as thrown by the agent's code, so that it fails the run. Any other error has the step tried again. */
export function authorsFault(thrown: unknown, node: string): HoldpointError {
  const { code, message } = failureOf(thrown, node);
  return new HoldpointError(code, message, { cause: thrown });
}
