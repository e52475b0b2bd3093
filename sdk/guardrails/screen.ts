import { listIn, type State } from '../../graph/changes.ts';
import type { Failure } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import { textOf, type Message } from '../../graph/messages.ts';
import type { Outcome } from '../../graph/planner.ts';
import type { Update } from '../../graph/state-schema.ts';
import { conversationField, fallbackReply, postedMessage, type Agent } from '../agent.ts';
import { findAll, mask, type Guardrails, type Hit } from './guardrail.ts';

export type Side = keyof Guardrails;

/** Masks what one side's guardrails find, and remembers which of them found something. */
export class Screen {
  readonly #hits = new Map<string, Hit>();

  constructor(
    private readonly agent: Agent,
    readonly side: Side,
  ) {}

  get hits(): Hit[] {
    return [...this.#hits.values()];
  }

  text(text: string): string {
    const findings = findAll(this.agent.definition.guardrails?.[this.side] ?? [], text);
    for (const { name, action } of findings) this.#hits.set(`${action} ${name}`, { name, action });
    return mask(text, findings);
  }

  /** Screens every string in it. */
  value(value: Json): Json {
    return JSON.parse(JSON.stringify(value), (_key, item: unknown) =>
      typeof item === 'string' ? this.text(item) : item,
    ) as Json;
  }

  /** Every message of an input is screened, and of an output only the assistant's. */
  update(update: Update): Update {
    if (!this.agent.definition.guardrails?.[this.side]) return update;
    const fields = this.agent.graph.schema.messageFields.filter((field) => field in update);
    const screened = fields.map((field) => [
      field,
      (listIn(update[field]) as Message[]).map((message) => this.#message(message)),
    ]);
    return { ...update, ...(Object.fromEntries(screened) as Update) };
  }

  outcome(outcome: Outcome): Outcome {
    return { ...outcome, updates: outcome.updates.map((update) => this.update(update)) };
  }

  #message(message: Message): Json {
    const { role, content } = message;
    if (!content || (this.side === 'output' && role !== 'assistant')) return message as Json;
    if (typeof content === 'string') return { ...message, content: this.text(content) } as Json;
    // Readers join the parts, so that is how they are searched.
    const text = this.text(textOf(message));
    if (text === textOf(message)) return message as Json;
    return {
      ...message,
      content: [{ type: 'text', text }, ...content.filter((part) => typeof part.text !== 'string')],
    } as Json;
  }
}

export function failureOfHit({ name }: Hit, side: Side): Failure {
  return { code: 'GUARDRAIL_BLOCKED', message: `Guardrail "${name}" stopped the ${side}.` };
}

/** How a run ends that a guardrail hands off. Staff get a masked input, but an answer that was stopped is not said at all. */
export function handedOff(
  agent: Agent,
  state: State,
  { node, updates, resets }: Outcome,
  side: Side,
  failure: Failure,
): { outcome: Outcome; reply: string } {
  const reply = fallbackReply(agent, state, failure);
  const said = conversationField(agent) ? [postedMessage(agent, reply)] : [];
  return { reply, outcome: { node, updates: [...(side === 'input' ? updates : []), ...said], next: [], resets } };
}
