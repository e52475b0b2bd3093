import type { z } from 'zod';
import { describeIssues, HoldpointError } from '../graph/errors.ts';
import type { Usage } from './models/usage.ts';

export interface FaultOptions extends ErrorOptions {
  /** The fault may pass, so the call is worth another attempt. */
  transient?: boolean;
  /** How long the other side asked us to wait, as in `Retry-After`. `Infinity` says that no retry will help. */
  retryAfterMs?: number;
}

/** A call failed. Tools and models share this shape, so they share retries and breakers. */
export abstract class CallError extends HoldpointError {
  readonly transient: boolean;
  readonly retryAfterMs: number | undefined;

  constructor(code: string, message: string, options: FaultOptions = {}) {
    super(code, message, options);
    this.transient = options.transient ?? false;
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** Thrown by a tool to refuse, and by `ctx.call` for every failure. Unless transient, it means that nothing was done. */
export class ToolError extends CallError {
  override name = 'ToolError';
}

/** Thrown by `ctx.model`. */
export class ModelError extends CallError {
  override name = 'ModelError';
  /** An answer that was refused or cut off is still billed. */
  readonly usage: Usage | null;

  constructor(code: string, message: string, options: FaultOptions & { usage?: Usage | null } = {}) {
    super(code, message, options);
    this.usage = options.usage ?? null;
  }
}

/** Whether the dependency is unwell, as opposed to having said no. Only then is a backup or a fixed answer of use. */
export function isOutage(error: unknown): error is CallError {
  return error instanceof CallError && error.transient;
}

export function invalidDefinition(message: string): HoldpointError {
  return new HoldpointError('INVALID_DEFINITION', message);
}

/** Checks a definition that plain JavaScript, or TypeScript loaded without a type check, may have got wrong. */
export function checkDefinition(schema: z.ZodType, definition: unknown, what: string): void {
  const { error } = schema.safeParse(definition);
  if (error) throw invalidDefinition(`${what} is not valid. ${describeIssues(error)}`);
}
