import type { z } from 'zod';
import type { Json } from '../../graph/json.ts';
import { textOf, type Message } from '../../graph/messages.ts';
import type { ModelCachePolicy } from '../../sdk/cache.ts';
import type { Model, ModelRequest } from '../../sdk/models/model.ts';
import type { Caching } from '../calls/cached-call.ts';
import { fitsSchema } from './ask-model.ts';
import { exactTermsOf } from './exact-terms.ts';

const DEFAULT_SIMILARITY = 0.95;
/** In a longer text, one word that changes everything hardly moves the vector. */
const LONGEST_QUESTION = 1000;

/** What of a model's request must match, and which answers are kept. */
export function modelCaching(
  policy: ModelCachePolicy,
  { settings: { model, baseUrl, provider } }: Model,
  request: ModelRequest,
  schema: z.ZodType | undefined,
): Caching {
  const server = { model, baseUrl, provider };
  return {
    policy,
    asked: [server, request],
    question: questionOf(policy, server, request),
    keepable(result): Json | undefined {
      const answer = result as Message;
      const content = textOf(answer);
      // A call of a tool is a decision to act, and a misfit would fail every caller until it expired.
      if (answer.tool_calls?.length || !content || (schema && !fitsSchema(schema, answer))) return undefined;
      return { role: 'assistant', content };
    },
  };
}

/** Only a user's plain question that is to have a plain answer. Code acts on a structured one. */
function questionOf({ semantic }: ModelCachePolicy, server: object, request: ModelRequest): Caching['question'] {
  const last = request.messages.at(-1);
  if (!semantic || request.format || last?.role !== 'user') return undefined;
  const { content: text, name } = last;
  if (typeof text !== 'string' || !text.trim() || text.length > LONGEST_QUESTION) return undefined;
  return {
    text,
    rest: [server, { ...request, messages: request.messages.slice(0, -1) }, name, exactTermsOf(text)],
    similarity: semantic === true ? DEFAULT_SIMILARITY : semantic.similarity,
  };
}
