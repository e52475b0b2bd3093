/** The fields in which servers of Chat Completions give a model's reasoning, and want it back. */
import { isPlainObject } from '../../graph/json.ts';
import type { SentMessage } from '../../sdk/models/history.ts';
import { keptFor, type Draft } from '../common/draft.ts';
import { NO_REASONING } from '../common/quirks.ts';
import type { Target } from './protocol.ts';

export interface Reasoning {
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: unknown[] | null;
  extra_content?: unknown;
}

type Detail = Record<string, unknown>;

/** What Google documents for a call that Gemini did not make. */
const NO_SIGNATURE = { google: { thought_signature: 'skip_thought_signature_validator' } };
/** The details that come in pieces, and the field that grows. An encrypted one comes whole. */
const STREAMED_FIELDS = new Map<unknown, string>([
  ['reasoning.text', 'text'],
  ['reasoning.summary', 'summary'],
]);

export function keepReasoning(kept: Draft['kept'], delta: Reasoning): void {
  for (const field of ['reasoning', 'reasoning_content'] as const) {
    if (delta[field]) kept[field] = ((kept[field] as string | undefined) ?? '') + delta[field];
  }
  if (delta.reasoning_details?.length) {
    kept.reasoning_details = merged([...((kept.reasoning_details ?? []) as unknown[]), ...delta.reasoning_details]);
  }
  if (delta.extra_content) kept.extra_content = delta.extra_content;
}

/** For a message that is sent back: its own fields, and the `extra_content` of each of its calls. */
export function reasoningOf(
  message: SentMessage,
  { model, refused }: Target,
): { fields: object; extraOf: (call: number) => unknown } {
  const { reasoning_content, reasoning_details, extra_content, call_extras } = keptFor(model, message);
  const owesReasoning = refused.has('missing_reasoning') && message.role === 'assistant';
  const extras = (call_extras ?? (refused.has('missing_signature') ? [NO_SIGNATURE] : [])) as Record<number, unknown>;
  return {
    fields: {
      reasoning_content: reasoning_content ?? (owesReasoning ? NO_REASONING : undefined),
      // Earlier releases stored the fragments.
      reasoning_details: Array.isArray(reasoning_details) ? merged(reasoning_details) : undefined,
      extra_content,
    },
    extraOf: (call) => extras[call],
  };
}

/** A signature comes last and covers all of its text, so it is refused beside a fragment. */
function merged(fragments: unknown[]): Detail[] {
  const details: Detail[] = [];
  for (const fragment of fragments.filter(isPlainObject)) {
    const field = STREAMED_FIELDS.get(fragment.type);
    const open = details.at(-1);
    if (!field || !open || !continues(open, fragment, field)) {
      details.push({ ...fragment });
      continue;
    }
    const given = Object.entries(fragment).filter(([, value]) => value !== null && value !== '');
    Object.assign(open, Object.fromEntries(given), { [field]: [open[field], fragment[field]].join('') });
  }
  return details;
}

function continues(open: Detail, fragment: Detail, field: string): boolean {
  const agreesOn = (name: string): boolean => (open[name] ?? fragment[name]) === (fragment[name] ?? open[name]);
  const isSigned = Boolean(open.signature && fragment[field] && open.signature !== fragment.signature);
  return ['type', 'index', 'id'].every(agreesOn) && !isSigned;
}
