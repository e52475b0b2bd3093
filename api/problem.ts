import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler } from 'express';
import type { Logger } from 'pino';
import { z } from 'zod';
import { messageOf } from '../graph/errors.ts';
import { isOutage } from '../runtime/db/outage.ts';
import { Refusal } from '../runtime/requests/refusal.ts';
import { TOO_LARGE } from './body.ts';

export const problemSchema = z.object({
  title: z.string(),
  status: z.int(),
  code: z.string().describe('Stable, for programs.'),
  detail: z.string().describe('For people. It may change.'),
});

export type Problem = z.infer<typeof problemSchema>;

const STATUSES = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  missing: 404,
  unsupported: 405,
  conflict: 409,
  limited: 429,
  unavailable: 503,
};

const IN_DOUBT =
  'may or may not have been carried out. It is safe to repeat with the same Idempotency-Key. If it had none, first read whether the change was made.';

/** Answers every error as RFC 9457 has it. */
export function answerProblems(log: Logger): ErrorRequestHandler {
  return (thrown: unknown, request, response, _next) => {
    const error = isOutage(thrown) ? databaseAway() : thrown;
    const problem = problemOf(error);
    const { method, path } = request;
    if (error !== thrown) log.warn({ reason: messageOf(thrown), method, path }, 'The database is away.');
    else if (problem.status >= 500) log.error({ err: error, method, path }, 'A request failed.');
    if (response.headersSent) return void response.destroy();
    if (error instanceof Refusal && error.retryAfterSeconds)
      response.set('retry-after', String(error.retryAfterSeconds));
    if (problem.status === 401) response.set('www-authenticate', 'Bearer');
    response
      .status(problem.status)
      .type('application/problem+json')
      .json({ title: STATUS_CODES[problem.status], ...problem });
  };
}

function problemOf(error: unknown): Omit<Problem, 'title'> {
  if (error instanceof Refusal) return { status: STATUSES[error.kind], code: error.code, detail: error.message };
  // Express and its body parser give a status to what is the client's fault.
  const { status = 500 } = Object(error) as { status?: number };
  if (status === 413) return { status, code: 'BODY_TOO_LARGE', detail: TOO_LARGE };
  if (status >= 400 && status < 500) return { status, code: 'INVALID_REQUEST', detail: messageOf(error) };
  return { status: 500, code: 'INTERNAL', detail: `The request failed on our side, and ${IN_DOUBT}` };
}

function databaseAway(): Refusal {
  return new Refusal('unavailable', 'DATABASE_UNAVAILABLE', `The database is away. The request ${IN_DOUBT}`, 1);
}
