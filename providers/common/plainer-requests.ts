/**
 * A thread sends its messages again on every turn, so one that a provider refuses would end it: a broken or expired
 * image, a photo for a model that reads only text, reasoning that was encrypted for another account, or a text that fills
 * the context. Such a request is sent again without what may be the cause, and the model is told what it is missing.
 */
import { textOf } from '../../graph/messages.ts';
import { ModelError } from '../../sdk/errors.ts';
import { excerpt } from '../../sdk/models/excerpt.ts';
import type { SentMessage } from '../../sdk/models/history.ts';
import type { ModelAnswer, ModelRequest } from '../../sdk/models/model.ts';
import { notShown } from '../../sdk/models/parts.ts';

/** In characters: about a thousand tokens, so that several fit even a small context. */
const EXCERPT_LENGTH = 4000;
const REFUSALS = ['MODEL_REQUEST_INVALID', 'CONTEXT_OVERFLOW', 'MODEL_REFUSED'];
/** llama.cpp answers an attachment that it cannot read with a 500. */
const ABOUT_MEDIA = /\b(image|audio|video|multimodal)\b/i;

export async function withPlainerRequests(
  request: ModelRequest,
  complete: (request: ModelRequest) => Promise<ModelAnswer>,
): Promise<ModelAnswer> {
  try {
    return await complete(request);
  } catch (error) {
    const messages = isRefusal(error) && plainer(request, error.code === 'CONTEXT_OVERFLOW');
    if (!messages) throw error;
    return withPlainerRequests({ ...request, messages }, complete);
  }
}

/** One with a usage was read and answered, so it was not the request that was refused. */
function isRefusal(error: unknown): error is ModelError {
  if (!(error instanceof ModelError) || error.usage) return false;
  return REFUSALS.includes(error.code) || (error.code === 'MODEL_UNAVAILABLE' && ABOUT_MEDIA.test(error.message));
}

/** Earlier turns give way first. Undefined when nothing more can. */
function plainer({ messages, format }: ModelRequest, isTooLong: boolean): SentMessage[] | undefined {
  const asked = messages.findLastIndex(({ role }) => role === 'user');
  const plain = messages.map((given, position) => {
    const message = wellFormed(position < asked && given.provider ? { ...given, provider: undefined } : given);
    // Code acts on a structured answer, so it must rest on all of the question.
    if (position >= asked && format) return message;
    const textual = withoutAttachments(message);
    return isTooLong && position !== asked ? shortened(textual) : textual;
  });
  const ofEarlierTurns = [...plain.slice(0, Math.max(asked, 0)), ...messages.slice(Math.max(asked, 0))];
  return [ofEarlierTurns, plain].find((each) => each.some((message, position) => message !== messages[position]));
}

/** Half a character is valid in JavaScript's JSON, and a 400 in that of many servers. */
function wellFormed(message: SentMessage): SentMessage {
  const { content = null } = message;
  const mended = (text: string): string => text.replaceAll(/\p{Surrogate}/gu, '\uFFFD');
  const texts = Array.isArray(content) ? content.map((part) => textOf({ content: [part] })) : [content ?? ''];
  if (content === null || texts.every((text) => text === mended(text))) return message;
  if (typeof content === 'string') return { ...message, content: mended(content) };
  return {
    ...message,
    content: content.map((part) => (typeof part.text === 'string' ? { ...part, text: mended(part.text) } : part)),
  };
}

function withoutAttachments(message: SentMessage): SentMessage {
  const { content } = message;
  if (!Array.isArray(content) || content.every(({ type }) => type === 'text')) return message;
  return { ...message, content: content.map((part) => (part.type === 'text' ? part : notShown(part)).text).join('\n') };
}

function shortened(message: SentMessage): SentMessage {
  const text = textOf(message);
  const isInstruction = message.role === 'system' || message.role === 'developer';
  // An excerpt is a little over its length, and is not cut again.
  if (isInstruction || text.length <= 2 * EXCERPT_LENGTH) return message;
  return { ...message, content: excerpt(text, EXCERPT_LENGTH) };
}
