import { SpanKind } from '@opentelemetry/api';
import type { Request, Response } from 'express';
import { HoldpointError } from '../graph/errors.ts';
import { inSpan, traceparentOf } from '../runtime/tracing.ts';
import { markFailed } from '../sdk/step/spans.ts';

/** Gives a request that changes something a span, in the caller's trace. Reads are mostly polling, and get none. */
export function traceRequest<Value>(
  request: Request,
  response: Response,
  route: string,
  work: (traceparent?: string) => Promise<Value>,
): Promise<Value> {
  const { method } = request;
  if (method === 'GET' || method === 'HEAD') return work();
  const options = { kind: SpanKind.SERVER, attributes: { 'http.request.method': method, 'http.route': route } };
  return inSpan(`${method} ${route}`, options, request.get('traceparent'), async (span) => {
    try {
      const value = await work(traceparentOf(span));
      span.setAttribute('http.response.status_code', response.statusCode);
      return value;
    } catch (error) {
      markFailed(span, error instanceof HoldpointError ? error.code : '_OTHER');
      throw error;
    }
  });
}
