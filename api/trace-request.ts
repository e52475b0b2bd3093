import { SpanKind } from '@opentelemetry/api';
import type { Request, Response } from 'express';
import { codeOf, markFailed, traceparentOf } from '../engine/spans.ts';
import { Refusal } from '../runtime/requests/refusal.ts';
import { inSpan, linksTo } from '../runtime/telemetry/tracing.ts';

/**
 * Gives a request that changes something a span. Reads are mostly polling, and get none. The span is in the caller's
 * trace, unless the request acts on a run: then it goes under `runSpan`, and links to the caller's.
 */
export function traceRequest<Value>(
  request: Request,
  response: Response,
  { route, runSpan }: { route: string; runSpan: string | undefined },
  work: (traceparent?: string) => Promise<Value>,
): Promise<Value> {
  const { method } = request;
  if (method === 'GET' || method === 'HEAD') return work();
  const callerSpan = request.get('traceparent');
  const options = {
    kind: SpanKind.SERVER,
    attributes: { 'http.request.method': method, 'http.route': route },
    links: runSpan ? linksTo(callerSpan) : [],
  };
  return inSpan(`${method} ${route}`, options, runSpan ?? callerSpan, async (span) => {
    try {
      const value = await work(traceparentOf(span));
      span.setAttribute('http.response.status_code', response.statusCode);
      return value;
    } catch (error) {
      // A refusal, such as a second decision on one approval, is no fault of the run's, so its trace is not marked as failed.
      if (error instanceof Refusal) span.setAttribute('holdpoint.refusal', error.code);
      else markFailed(span, codeOf(error));
      throw error;
    }
  });
}
