import { z } from 'zod';
import { callback, count } from '../policies.ts';

/** Each action masks what was found. `block` also fails the run, and `hand-off` gives its thread to staff. */
export type GuardrailAction = 'redact' | 'block' | 'hand-off';
export type Span = readonly [start: number, end: number];

export interface Guardrail {
  /** For the audit trail, which never quotes what was found. */
  name: string;
  action: GuardrailAction;
  find: (text: string) => Iterable<Span>;
  /** How many characters `find` must see to judge a place. So many are held back of a stream; without it, all are. */
  lookahead?: number;
}

export interface Guardrails {
  /** For the messages that callers send, before they are stored. */
  input?: readonly Guardrail[];
  /** For what the assistant says, streamed or whole. */
  output?: readonly Guardrail[];
}

export type Hit = Pick<Guardrail, 'name' | 'action'>;
export type Finding = Hit & { span: Span };

const guardrail = z.strictObject({
  name: z.string().min(1),
  action: z.enum(['redact', 'block', 'hand-off']),
  find: callback,
  lookahead: count.optional(),
});
export const guardrailsSchema = z.strictObject({ input: z.array(guardrail), output: z.array(guardrail) }).partial();

const MASK = '[redacted]';
/** Millions of masks would hold the event loop for seconds, so a text with more findings than this is masked whole. */
const MAX_FINDINGS = 100_000;

/** In the order of their starts. */
export function findAll(guardrails: readonly Guardrail[], text: string): Finding[] {
  return guardrails.flatMap((one) => findingsOf(one, text)).toSorted((a, b) => a.span[0] - b.span[0]);
}

function findingsOf({ name, action, find }: Guardrail, text: string): Finding[] {
  const findings: Finding[] = [];
  for (const span of find(text)) {
    if (span[1] > span[0] && findings.push({ name, action, span }) > MAX_FINDINGS)
      return [{ name, action, span: [0, text.length] }];
  }
  return findings;
}

/** The text from `from` to `to`, with one mask for each stretch that the findings cover. */
export function mask(text: string, findings: Finding[], from = 0, to = text.length): string {
  let masked = '';
  let at = from;
  for (const {
    span: [start, end],
  } of findings) {
    if (end <= at || start >= to) continue;
    if (start >= at || masked === '') masked += text.slice(at, start) + MASK;
    at = end;
  }
  return masked + text.slice(at, to);
}

/** The action that decides what becomes of the run. A person can do more for a user than a refusal can. */
export function gravest(hits: Hit[]): Hit | undefined {
  return hits.find(({ action }) => action === 'hand-off') ?? hits.find(({ action }) => action === 'block');
}
