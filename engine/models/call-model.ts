import type { z } from 'zod';
import { messageOf } from '../../graph/errors.ts';
import { toJson } from '../../graph/json.ts';
import { messageSchema, textOf, type Message } from '../../graph/messages.ts';
import { modelCacheSchema } from '../../sdk/cache.ts';
import type { ModelOptions } from '../../sdk/context.ts';
import { checkDefinition, ModelError } from '../../sdk/errors.ts';
import { TokenScreen } from '../../sdk/guardrails/token-screen.ts';
import type { Model, ModelRequest } from '../../sdk/models/model.ts';
import { skippingThought, withoutThought } from '../../sdk/models/thoughts.ts';
import { guardsOf } from '../../sdk/policies.ts';
import { attemptCached } from '../calls/cached-call.ts';
import { attemptCall, errorOf, type Operation } from '../calls/send-call.ts';
import { digestOf } from '../digest.ts';
import type { Execution, Host } from '../execution.ts';
import { isFinished, type Call } from '../journal.ts';
import type { NodePass } from '../replay/node-pass.ts';
import { traceModel } from '../spans.ts';
import { askModel } from './ask-model.ts';
import { modelCaching } from './model-caching.ts';
import { packRequest } from './stored-request.ts';

/** Reasoning models can think for over a minute before their first token. */
const DEFAULT_TIMEOUT_MS = 120_000;

export async function callModel(
  execution: Execution,
  pass: NodePass,
  options: ModelOptions & { schema?: z.ZodType },
): Promise<unknown> {
  const { host } = execution;
  const { cache, schema } = options;
  if (cache) checkDefinition(modelCacheSchema, cache, 'The cache of ctx.model');
  return askModel(options, host.models, async (model, request, key) => {
    // These two may hold secrets, and are not stored. Only the options can change what is asked.
    const { headers: _headers, providerOptions, ...stored } = request;
    const args = packRequest(stored, host.state, host.agent.graph.schema.messageFields);
    const asked = { digest: digestOf(providerOptions ? [args, providerOptions] : args), args };
    const { call, callLog } = await execution.take(pass, { kind: 'model', name: model.name, key, ...asked });
    if (!isFinished(call)) {
      Object.assign(call, asked);
      const operation = modelOperation(host, model, request, call, options);
      const attempt = { execution, callLog, call, operation, signal: pass.signal };
      await (cache ? attemptCached(attempt, modelCaching(cache, model, request, schema)) : attemptCall(attempt));
      if (call.cacheHit && !schema && options.stream !== false) streamWhole(host, call);
    }
    if (call.status === 'failed') throw errorOf(call);
    if (call.usage) options.onUsage?.(call.usage);
    return { ...(call.result as Message), id: call.id };
  });
}

/** Readers of the run get a whole answer, such as a cached one, as they would any other, through the guardrails. */
function streamWhole({ agent, journal }: Host, { id: callId, result }: Pick<Call, 'id' | 'result'>): void {
  const guardrails = agent.definition.guardrails?.output ?? [];
  const screen = new TokenScreen(guardrails, (text) => journal.emit({ type: 'token', callId, text }));
  screen.push(textOf(result as Message));
  screen.end();
}

function modelOperation(
  host: Host,
  model: Model,
  request: ModelRequest,
  call: Call,
  { timeoutMs, stream = true }: ModelOptions,
): Operation {
  const { agent, journal, identity, tracing } = host;
  const label = `Model "${model.name}"`;
  const wasCutOff = call.status === 'started' && call.notBefore === null;
  return {
    label,
    guards: guardsOf(`model:${model.name}`, model.settings, identity),
    timeoutMs: timeoutMs ?? model.settings.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    retry: model.settings.retry ?? {},
    async send(signal) {
      const dropPartialText = (): void => journal.emit({ type: 'reset', callId: call.id });
      if (wasCutOff) dropPartialText();
      let hasStreamed = false;
      const screen = new TokenScreen(agent.definition.guardrails?.output ?? [], (text) => {
        if (signal.aborted || !stream) return;
        hasStreamed = true;
        journal.emit({ type: 'token', callId: call.id, text });
      });
      let said = '';
      const onToken = skippingThought((token) => {
        said += token;
        screen.push(token);
      });
      try {
        const { message, usage } = await traceModel({ call, signal, tracing }, model, request, () =>
          model.complete(request, { signal, onToken }),
        );
        screen.end();
        const content = typeof message.content === 'string' ? withoutThought(message.content) : message.content;
        const result = toJson(messageSchema.parse({ ...message, content }), 'answer');
        // A thought with no opening tag is known for one only when it ends, and has been streamed by then.
        if (hasStreamed && content !== message.content && content !== said && !signal.aborted) {
          dropPartialText();
          streamWhole(host, { id: call.id, result });
        }
        // An answer that reports no usage has an unknown price, whatever else the call has been charged for.
        const unreported = call.usage && { inputTokens: 0, outputTokens: 0, costUsd: null };
        return { result, usage: usage ?? unreported };
      } catch (error) {
        if (hasStreamed) dropPartialText();
        throw error;
      }
    },
    classify: (thrown) => new ModelError('MODEL_FAILED', `${label} failed: ${messageOf(thrown)}`, { transient: true }),
  };
}
