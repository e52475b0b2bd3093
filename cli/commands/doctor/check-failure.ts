import { messageOf } from '../../../graph/errors.ts';

export const TIMEOUT_MS = 10_000;

/** What a check found wrong, and what to do about it. */
export class CheckFailure extends Error {
  constructor(
    cause: unknown,
    readonly advice: string,
  ) {
    // A name with several addresses fails with one error for each, and no message of its own.
    const first: unknown = cause instanceof AggregateError ? cause.errors[0] : cause;
    super(messageOf(first), { cause });
  }
}
