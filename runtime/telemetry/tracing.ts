/**
 * A run's trace is named when it is submitted and stored with it, so that any process can continue it, days later.
 * No process lives as long as a run may, and a span is exported only when it ends. So the run's span covers only its
 * acceptance: it is there while the run waits, and everything that happens later hangs under it.
 */
import { randomUUID } from 'node:crypto';
import { context, ROOT_CONTEXT, trace, type Context, type Link, type Span, type SpanOptions } from '@opentelemetry/api';
import { parseTraceParent } from '@opentelemetry/core';
import { agentSpan, traceparentOf } from '../../engine/spans.ts';

function contextOf(traceparent: string | undefined): Context {
  const parent = parseTraceParent(traceparent ?? '');
  return parent ? trace.setSpanContext(ROOT_CONTEXT, { ...parent, isRemote: true }) : ROOT_CONTEXT;
}

export function linksTo(traceparent: string | undefined): Link[] {
  const linked = trace.getSpanContext(contextOf(traceparent));
  return linked ? [{ context: linked }] : [];
}

export function traceIdOf(traceparent: string): string {
  return traceparent.slice(3, 35);
}

/** With no exporter a span has no ids of its own, and the run is still given a trace id for its logs. */
export function traceparentToStore(span: Span): string {
  const made = traceparentOf(span);
  if (made) return made;
  // Node draws these from a pool, which it does not do for `randomBytes`.
  const random = (randomUUID() + randomUUID()).replaceAll('-', '');
  return `00-${random.slice(0, 32)}-${random.slice(-16)}-01`;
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

export interface RunSpan {
  traceparent: string;
  /** Call it once the run is stored. A refused or repeated submission makes no run, and so leaves no span. */
  accepted(threadId: string): void;
}

export function startRunSpan(agent: string, runId: string, parent: string | undefined): RunSpan {
  const { name, attributes } = agentSpan(agent, runId);
  const span = trace.getTracer('holdpoint').startSpan(name, { attributes }, contextOf(parent));
  return {
    traceparent: traceparentToStore(span),
    accepted: (threadId) => span.setAttributes(agentSpan(agent, runId, threadId).attributes).end(),
  };
}
