import { isJson } from '../../graph/json-text.ts';
import type { ModelRequest } from '../../sdk/models/model.ts';
import { wordsOf, type Rejection } from './errors.ts';

/** Something in a request that some servers refuse, and that we can do without or make up for. */
export type Quirk =
  | 'max_tokens'
  | 'temperature'
  | 'reasoning_effort'
  | 'stream_options'
  | 'json_schema'
  | 'unstreamed'
  | 'broken_arguments'
  | 'missing_reasoning'
  | 'missing_signature';

/** Stands in for the reasoning of another model. DeepSeek wants some with each call, and may refuse an empty text. */
export const NO_REASONING = '(No reasoning was recorded.)';

/** What of this request the server may have objected to. */
export function quirksBehind({ fault, status }: Rejection, request: ModelRequest): Quirk[] {
  if (status !== 400 && status !== 422) return [];
  const said = `${String(fault.param)} ${wordsOf(fault)}`;
  const isUnsupported = /unsupported|not support|unavailable|unknown|unrecognized|not permitted/i.test(said);
  const calls = request.messages.flatMap((message) => message.tool_calls ?? []);
  const suspected: Record<Quirk, boolean> = {
    max_tokens: request.maxTokens !== undefined && isUnsupported && said.includes('max_tokens'),
    temperature: request.temperature !== undefined && isUnsupported && said.includes('temperature'),
    // Where only the value is refused, the model can reason, and the author should hear which values it takes.
    reasoning_effort:
      request.reasoningEffort !== undefined && isUnsupported && /reasoning.?effort/i.test(said) && !/value/i.test(said),
    stream_options: said.includes('stream_options'),
    json_schema:
      Boolean(request.format) && isUnsupported && /response.format/.test(said) && !/invalid schema/i.test(said),
    unstreamed: Boolean(request.format) && /stream/i.test(said.replaceAll(/upstream|stream_options/gi, '')),
    missing_reasoning: calls.length > 0 && said.includes('reasoning_content') && !isUnsupported,
    missing_signature: calls.length > 0 && /thought.?signature/i.test(said),
    broken_arguments: calls.some((call) => !isJson(call.function.arguments)),
  };
  return (Object.keys(suspected) as Quirk[]).filter((quirk) => suspected[quirk]);
}
