/** The names of OpenTelemetry's GenAI conventions. They are still in development, so they stand only here. */
import { isSpanContextValid, SpanKind, SpanStatusCode, trace, type Attributes, type Span } from '@opentelemetry/api';
import { HoldpointError } from '../graph/errors.ts';
import type { Json } from '../graph/json.ts';
import { textOf } from '../graph/messages.ts';
import { ModelError } from '../sdk/errors.ts';
import type { Model, ModelAnswer, ModelRequest } from '../sdk/models/model.ts';
import type { Usage } from '../sdk/models/usage.ts';
import type { Call } from './journal.ts';

export interface Tracing {
  /** The run's span. It is passed on even where nothing is exported, so that the caller's trace is not cut. */
  traceparent: string;
  /** Whether spans carry messages, arguments and results. */
  capturesContent: boolean;
}

/** One attempt of a call. Its span ends when `signal` fires, even if the work ignores it. */
export interface TracedAttempt {
  call: Call;
  signal: AbortSignal;
  tracing: Tracing | undefined;
}

/** Answers that were paid for, and count as faults. */
const FINISH_REASONS: Record<string, string> = { MODEL_CUT_OFF: 'length', MODEL_REFUSED: 'content_filter' };

/** The conventions' names, where they are not how the AI SDK's begin. */
const PROVIDER_NAMES = {
  'amazon-bedrock': 'aws.bedrock',
  bedrock: 'aws.bedrock',
  azure: 'azure.ai.openai',
  'google.vertex': 'gcp.vertex_ai',
  vertex: 'gcp.vertex_ai',
  google: 'gcp.gemini',
  mistral: 'mistral_ai',
  xai: 'x_ai',
};

function providerName(given: string): string {
  return Object.entries(PROVIDER_NAMES).find(([start]) => given.startsWith(start))?.[1] ?? given.replace(/\..*/, '');
}

export function agentSpan(agent: string, runId: string, threadId?: string): { name: string; attributes: Attributes } {
  const attributes = {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': agent,
    'gen_ai.conversation.id': threadId,
    'holdpoint.run.id': runId,
  };
  return { name: `invoke_agent ${agent}`, attributes };
}

/** Undefined for a span with no ids, as is any that has neither an exporter nor a parent. */
export function traceparentOf(span = trace.getActiveSpan()): string | undefined {
  const ids = span?.spanContext();
  return ids && isSpanContextValid(ids) ? `00-${ids.traceId}-${ids.spanId}-0${ids.traceFlags & 1}` : undefined;
}

export function traceCheck(attempt: TracedAttempt, work: () => unknown): Promise<unknown> {
  const { name } = attempt.call;
  return traced(`check ${name}`, SpanKind.INTERNAL, { 'gen_ai.tool.name': name }, attempt, async () => work());
}

export function traceTool(attempt: TracedAttempt, args: Json, work: () => Promise<Json>): Promise<Json> {
  const { call, tracing } = attempt;
  const attributes = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': call.name,
    'gen_ai.tool.call.id': call.id,
    'gen_ai.tool.call.arguments': content(tracing, () => args),
  };
  return traced(`execute_tool ${call.name}`, SpanKind.INTERNAL, attributes, attempt, async (span) => {
    const result = await work();
    span.setAttributes({ 'gen_ai.tool.call.result': content(tracing, () => result) });
    return result;
  });
}

export function traceModel(
  attempt: TracedAttempt,
  { name, settings }: Model,
  request: ModelRequest,
  work: () => Promise<ModelAnswer>,
): Promise<ModelAnswer> {
  const { tracing } = attempt;
  const model = settings.model ?? name;
  const attributes = {
    'gen_ai.operation.name': 'chat',
    // For our own client, the protocol's maker. `server.address` tells compatible providers apart.
    'gen_ai.provider.name': providerName(settings.provider ?? 'openai'),
    'server.address': URL.parse(settings.baseUrl ?? '')?.hostname,
    'gen_ai.request.model': model,
    'gen_ai.request.temperature': request.temperature,
    'gen_ai.request.max_tokens': request.maxTokens,
    'gen_ai.input.messages': content(tracing, () => request.messages.map(inParts)),
  };
  return traced(`chat ${model}`, SpanKind.CLIENT, attributes, attempt, async (span) => {
    const answer = await work().catch((error: unknown) => {
      if (error instanceof ModelError) span.setAttributes(ending(error.usage, FINISH_REASONS[error.code]));
      throw error;
    });
    const reason = answer.message.tool_calls?.length ? 'tool_calls' : 'stop';
    span.setAttributes({
      ...ending(answer.usage, reason),
      'gen_ai.output.messages': content(tracing, () => [{ ...inParts(answer.message), finish_reason: reason }]),
    });
    return answer;
  });
}

/** Only the code is exported, since an error's message may quote what a user wrote. */
export function markFailed(span: Span, code: string): void {
  span.setAttribute('error.type', code).setStatus({ code: SpanStatusCode.ERROR });
}

export function codeOf(thrown: unknown): string {
  return thrown instanceof HoldpointError ? thrown.code : '_OTHER';
}

function content(tracing: Tracing | undefined, read: () => unknown): string | undefined {
  return tracing?.capturesContent ? JSON.stringify(read()) : undefined;
}

function ending(usage: Usage | null, reason: string | undefined): Attributes {
  return {
    'gen_ai.response.finish_reasons': reason === undefined ? undefined : [reason],
    'gen_ai.usage.input_tokens': usage?.inputTokens,
    'gen_ai.usage.output_tokens': usage?.outputTokens,
  };
}

function inParts(message: ModelRequest['messages'][number]): { role: string; parts: object[] } {
  const { role, tool_calls: calls = [], tool_call_id: answered } = message;
  const text = textOf(message);
  if (role === 'tool') return { role, parts: [{ type: 'tool_call_response', id: answered, response: text }] };
  const asked = calls.map(({ id, function: called }) => ({ type: 'tool_call', id, ...called }));
  return { role, parts: text ? [{ type: 'text', content: text }, ...asked] : asked };
}

function traced<Value>(
  name: string,
  kind: SpanKind,
  given: Attributes,
  { call, signal }: TracedAttempt,
  work: (span: Span) => Promise<Value>,
): Promise<Value> {
  const attributes = { ...given, 'holdpoint.call.id': call.id, 'holdpoint.call.attempt': call.attempts };
  return trace.getTracer('holdpoint').startActiveSpan(name, { kind, attributes }, async (span) => {
    function end(errorCode?: string): void {
      if (!span.isRecording()) return;
      if (errorCode) markFailed(span, errorCode);
      span.end();
    }
    // Any other reason than a time-out is that the step was stopped.
    const abort = (): void => end(signal.reason instanceof HoldpointError ? signal.reason.code : 'STOPPED');
    signal.addEventListener('abort', abort);
    try {
      return await work(span);
    } catch (error) {
      end(codeOf(error));
      throw error;
    } finally {
      end();
    }
  });
}
