/** Holdpoint's messages as the AI SDK's prompt, in a form that the strictest of its providers takes. */
import type { LanguageModelV3FilePart, LanguageModelV3Message, LanguageModelV3TextPart } from '@ai-sdk/provider';
import { parseJsonKeepingDigits } from '../../graph/json-numbers.ts';
import { isJson } from '../../graph/json-text.ts';
import { isPlainObject } from '../../graph/json.ts';
import { textOf } from '../../graph/messages.ts';
import type { SentCall, SentMessage } from '../../sdk/models/history.ts';
import type { AiSdkModel } from '../../sdk/models/model.ts';
import { attachmentOf, located, notShown, type Attachment, type StoredPart } from '../../sdk/models/parts.ts';
import type { ProviderOptions } from '../../sdk/models/tuning.ts';
import { keptFor } from '../common/draft.ts';
import { NO_REASONING } from '../common/quirks.ts';

/** One part of an answer, in its place among the others. Only reasoning has its text here: the message holds the rest. */
export interface KeptPart {
  type: 'reasoning' | 'text' | 'tool-call';
  text?: string;
  providerOptions?: ProviderOptions;
}

export interface Reader extends Pick<AiSdkModel, 'specificationVersion'> {
  /** The model that is asked, as its own messages name it. */
  author: string;
  /** It refuses a turn that has no reasoning, such as another model's. */
  owesReasoning: boolean;
}

type AssistantPart = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'][number];

/** Anthropic and Bedrock refuse a blank text, and Bedrock a conversation that the assistant begins. */
const NOTHING: LanguageModelV3TextPart = { type: 'text', text: '(no text)' };

/** Takes a history in which each call is followed by its result. */
export function promptOf(messages: SentMessage[], reader: Reader): LanguageModelV3Message[] {
  const prompt: LanguageModelV3Message[] = [];
  const usedIds = new Set<string>();
  let unanswered: SentCall[] = [];
  for (const message of messages) {
    const { role, content } = message;
    const text = textOf(message);
    const providerOptions = message.provider?.options as ProviderOptions | undefined;
    const last = prompt.at(-1);
    const hasBegun = last !== undefined && last.role !== 'system';
    if (role === 'assistant') {
      unanswered = (message.tool_calls ?? []).map((call) => ({ ...call, id: usableId(call.id, usedIds) }));
      const parts = assistantParts(message, unanswered, reader);
      if (parts.length > 0 && !hasBegun) prompt.push({ role: 'user', content: [NOTHING] });
      if (parts.length > 0) prompt.push({ role, content: parts, providerOptions });
    } else if (role === 'tool') {
      const call = unanswered.shift();
      if (!call) continue;
      const output = { type: 'text', value: text || NOTHING.text } as const;
      const result = { type: 'tool-result', toolCallId: call.id, toolName: call.function.name, output } as const;
      // Gemini wants the results of one turn in one message.
      if (last?.role === 'tool') last.content.push({ ...result, providerOptions });
      else prompt.push({ role, content: [{ ...result, providerOptions }] });
    } else if (role !== 'user' && !hasBegun) {
      if (text.trim()) prompt.push({ role: 'system', content: text, providerOptions });
    } else {
      // Google and Bedrock take instructions only at the start, so a later one goes as the user's.
      const stored = Array.isArray(content) ? content : [{ type: 'text', text }];
      const parts = stored.flatMap((part) => userParts(part, reader));
      prompt.push({ role: 'user', content: parts.length > 0 ? parts : [NOTHING], providerOptions });
    }
  }
  return prompt;
}

/** Anthropic wants an id to be a plain word that no other call has, which another model's need not be. */
function usableId(given: string, used: Set<string>): string {
  const plain = given.replaceAll(/[^\w-]/g, '_').slice(0, 64);
  let id = plain;
  for (let number = used.size; used.has(id); number++) id = `${plain.slice(0, 56)}_${number}`;
  used.add(id);
  return id;
}

function assistantParts(message: SentMessage, calls: SentCall[], { author, owesReasoning }: Reader): AssistantPart[] {
  const text = textOf(message);
  const unplaced: Record<'text' | 'tool-call', AssistantPart[]> = {
    text: text.trim() ? [{ type: 'text', text }] : [],
    'tool-call': calls.map(({ id, function: called }) => ({
      type: 'tool-call',
      toolCallId: id,
      toolName: called.name,
      input: inputOf(called.arguments),
    })),
  };
  if (unplaced.text.length + calls.length === 0) return [];
  const { parts: kept } = keptFor(author, message);
  const parts = ((Array.isArray(kept) ? kept.filter(isPlainObject) : []) as unknown as KeptPart[]).flatMap(
    ({ type, text: thought = '', providerOptions }): AssistantPart[] => {
      const part = type === 'reasoning' ? { type, text: thought } : unplaced[type]?.shift();
      return part ? [{ ...part, providerOptions }] : [];
    },
  );
  if (owesReasoning && !parts.some(({ type }) => type === 'reasoning'))
    parts.unshift({ type: 'reasoning', text: NO_REASONING });
  return [...parts, ...unplaced.text, ...unplaced['tool-call']];
}

/** Providers take only an object. The call's result has told the model what was wrong with anything else. */
function inputOf(text: string): object {
  const input = isJson(text) ? parseJsonKeepingDigits(text) : undefined;
  return isPlainObject(input) ? input : {};
}

function userParts(part: StoredPart, reader: Reader): (LanguageModelV3TextPart | LanguageModelV3FilePart)[] {
  if (typeof part.text === 'string') return part.text.trim() ? [{ type: 'text', text: part.text }] : [];
  const attachment = attachmentOf(part);
  const { source, declared, filename } = attachment ? sourceOf(attachment) : {};
  if (!source || !declared) return [notShown(part)];
  const { url, mediaType, base64 } = located(source, declared);
  // A URL is left to the provider to fetch. A user may have written it, and it could name a host of ours.
  const data = base64 ?? URL.parse(url);
  if (!data) return [notShown(part)];
  const tagged = typeof data === 'string' ? { type: 'data', data } : { type: 'url', url: data };
  return [{ type: 'file', mediaType, filename, data: reader.specificationVersion === 'v4' ? (tagged as never) : data }];
}

function sourceOf(attachment: Attachment): Partial<Record<'source' | 'declared' | 'filename', string | undefined>> {
  switch (attachment.type) {
    case 'image_url':
      return { source: attachment.image_url.url, declared: 'image/jpeg' };
    case 'video_url':
      return { source: attachment.video_url.url, declared: 'video/mp4' };
    case 'input_audio':
      return { source: attachment.input_audio.data, declared: `audio/${attachment.input_audio.format}` };
    case 'file': {
      const { file_data, file_url, filename } = attachment.file;
      return { source: file_data ?? file_url, declared: 'application/pdf', filename };
    }
  }
}
