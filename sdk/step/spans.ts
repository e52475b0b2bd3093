/** The names of OpenTelemetry's GenAI conventions. They are still in development, so they stand only here. */
import { SpanKind, SpanStatusCode, trace, type Attributes, type Span } from '@opentelemetry/api';
import { HoldpointError } from '../../graph/errors.ts';
import type { RunIdentity } from '../context.ts';
import type { Model, ModelAnswer } from '../models/model.ts';

export function agentSpan({ agent, threadId, runId }: RunIdentity): { name: string; attributes: Attributes } {
  const attributes = {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': agent,
    'gen_ai.conversation.id': threadId,
    'holdpoint.run.id': runId,
  };
  return { name: `invoke_agent ${agent}`, attributes };
}

export function traceTool<Value>(tool: string, callId: string, work: () => Value | Promise<Value>): Promise<Value> {
  const attributes = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': tool,
    'gen_ai.tool.call.id': callId,
  };
  return traced(`execute_tool ${tool}`, SpanKind.INTERNAL, attributes, work);
}

export function traceModel({ name, settings }: Model, work: () => Promise<ModelAnswer>): Promise<ModelAnswer> {
  const model = settings.model ?? name;
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'openai',
    'gen_ai.request.model': model,
  };
  return traced(`chat ${model}`, SpanKind.CLIENT, attributes, async (span) => {
    const answer = await work();
    span.setAttributes({
      'gen_ai.usage.input_tokens': answer.usage?.inputTokens,
      'gen_ai.usage.output_tokens': answer.usage?.outputTokens,
    });
    return answer;
  });
}

/** Only the code is exported, since an error's message may quote what a user wrote. */
export function markFailed(span: Span, code: string): void {
  span.setAttribute('error.type', code).setStatus({ code: SpanStatusCode.ERROR });
}

function traced<Value>(
  name: string,
  kind: SpanKind,
  attributes: Attributes,
  work: (span: Span) => Value | Promise<Value>,
): Promise<Value> {
  return trace.getTracer('holdpoint').startActiveSpan(name, { kind, attributes }, async (span) => {
    try {
      return await work(span);
    } catch (error) {
      markFailed(span, error instanceof HoldpointError ? error.code : '_OTHER');
      throw error;
    } finally {
      span.end();
    }
  });
}
