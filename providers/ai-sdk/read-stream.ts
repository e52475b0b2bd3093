import type { LanguageModelV3FinishReason, LanguageModelV3StreamPart, LanguageModelV3Usage } from '@ai-sdk/provider';
import { isJson } from '../../graph/json-text.ts';
import { mergeProviderOptions, type ProviderOptions } from '../../sdk/models/tuning.ts';
import type { TokenCounts } from '../common/cost.ts';
import { emptyDraft, type Draft } from '../common/draft.ts';
import { tokenCountsOf } from '../openai/token-counts.ts';
import { faultOf } from './errors.ts';
import type { KeptPart } from './prompt.ts';

const ENDINGS: Record<string, Draft['ending']> = {
  stop: 'complete',
  'tool-calls': 'complete',
  length: 'length',
  'content-filter': 'filtered',
};

export async function readStream(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  onText: (text: string) => void,
): Promise<Draft> {
  const draft = emptyDraft();
  const parts = new Map<string, KeptPart>();
  function keep(type: KeptPart['type'], id: string | number, metadata: object | undefined): KeptPart {
    const part = parts.get(`${type} ${id}`) ?? { type };
    if (metadata) part.providerOptions = mergeProviderOptions(part.providerOptions, metadata as ProviderOptions);
    parts.set(`${type} ${id}`, part);
    return part;
  }

  function add(event: LanguageModelV3StreamPart): void {
    switch (event.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
        // A message has one text, so its blocks are kept as one.
        keep('text', '', event.providerMetadata);
        if (event.type !== 'text-delta' || !event.delta) return;
        draft.text += event.delta;
        return onText(event.delta);
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const part = keep('reasoning', event.id, event.providerMetadata);
        part.text = (part.text ?? '') + (event.type === 'reasoning-delta' ? event.delta : '');
        return;
      }
      case 'tool-call': {
        if (event.providerExecuted) return;
        keep('tool-call', draft.calls.length, event.providerMetadata);
        const called = { name: event.toolName, arguments: event.input };
        draft.calls.push({ id: event.toolCallId, type: 'function', function: called });
        if (mayBeRounded(event.input)) draft.fault ??= ROUNDED;
        return;
      }
      case 'error':
        draft.fault ??= faultOf(event.error);
        return;
      case 'finish':
        draft.tokens = countsOf(event.usage);
        return end(draft, event.finishReason);
    }
  }

  try {
    for await (const event of stream) add(event);
  } catch {
    // A broken stream leaves the draft without an ending.
  }
  const kept = [...parts.values()];
  if (kept.some((part) => part.text ?? part.providerOptions)) draft.kept.parts = kept;
  return draft;
}

function end(draft: Draft, { unified, raw }: LanguageModelV3FinishReason): void {
  if (unified === 'error') {
    draft.fault ??= { message: `The answer ended with "${raw ?? unified}".`, code: raw };
    return;
  }
  // Providers send a finish when the stream closes, even if the server never said why it stopped.
  draft.ending = unified === 'other' && raw ? 'complete' : ENDINGS[unified];
}

function countsOf({ inputTokens, outputTokens, raw }: LanguageModelV3Usage): TokenCounts | undefined {
  if (inputTokens.total === undefined) return undefined;
  // A provider made for OpenAI's protocol does not read what other servers add to it.
  const added = tokenCountsOf(raw);
  return {
    input: inputTokens.total,
    cacheRead: inputTokens.cacheRead,
    cacheWrite: inputTokens.cacheWrite ?? added?.cacheWrite,
    output: outputTokens.total ?? 0,
    total: added?.total,
  };
}

const ROUNDED = {
  code: 'tool_use_failed',
  message: 'A number in the arguments is too long to be read exactly. Send it as text.',
};

/** Google's provider parses a call's arguments and writes them out again, which changes a long number without a trace. */
function mayBeRounded(input: string): boolean {
  if (!/\d{16}/.test(input) || !isJson(input)) return false;
  let hasLongNumber = false;
  const parsed: unknown = JSON.parse(input, (_key, item: unknown) => {
    hasLongNumber ||= Number.isInteger(item) && !Number.isSafeInteger(item);
    return item;
  });
  return hasLongNumber && JSON.stringify(parsed) === input;
}
