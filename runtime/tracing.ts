/** A run's trace is named when it is submitted and stored with it, so that any process can continue it, days later. */
import { randomUUID } from 'node:crypto';
import { context, ROOT_CONTEXT, trace, type Context, type Span, type SpanOptions } from '@opentelemetry/api';
import { parseTraceParent } from '@opentelemetry/core';

export function contextOf(traceparent: string | undefined): Context {
  const parent = traceparent === undefined ? null : parseTraceParent(traceparent);
  return parent ? trace.setSpanContext(ROOT_CONTEXT, { ...parent, isRemote: true }) : ROOT_CONTEXT;
}

export function traceIdOf(traceparent: string): string {
  return traceparent.slice(3, 35);
}

/** With no exporter a span has no ids of its own, and the run is still given a trace id for its logs. */
export function traceparentOf(span: Span): string {
  const { traceId, spanId, traceFlags } = span.spanContext();
  if (trace.isSpanContextValid(span.spanContext())) return `00-${traceId}-${spanId}-0${traceFlags & 1}`;
  const random = randomUUID().replaceAll('-', '');
  return `00-${random}-${random.slice(16)}-01`;
}

export async function inSpan<Value>(
  name: string,
  options: SpanOptions,
  traceparent: string | undefined,
  work: (span: Span) => Promise<Value>,
): Promise<Value> {
  const parent = contextOf(traceparent);
  const span = trace.getTracer('holdpoint').startSpan(name, options, parent);
  try {
    return await context.with(trace.setSpan(parent, span), work, undefined, span);
  } finally {
    span.end();
  }
}
