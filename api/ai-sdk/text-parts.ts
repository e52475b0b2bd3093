/** The chunks of the AI SDK's UI message stream that Holdpoint sends. */
export type Chunk =
  | { type: 'start' | 'message-metadata' | 'finish'; messageMetadata: object }
  | { type: 'text-start' | 'text-end'; id: string }
  | { type: 'text-delta'; id: string; delta: string }
  | { type: 'error'; errorText: string };

/** Turns a model's tokens, and the stored messages that follow them, into text parts that say each thing once. */
export class TextParts {
  /** By model call. */
  readonly #open = new Map<string, { id: string; text: string }>();
  #count = 0;

  token(callId: string, delta: string): Chunk[] {
    const known = this.#open.get(callId);
    const part = known ?? { id: String(++this.#count), text: '' };
    this.#open.set(callId, part);
    part.text += delta;
    const { id } = part;
    return [...(known ? [] : [{ type: 'text-start', id } as const]), { type: 'text-delta', id, delta }];
  }

  /** The protocol cannot take text back, so another attempt starts another part. */
  abandon(callId: string): Chunk[] {
    const part = this.#open.get(callId);
    this.#open.delete(callId);
    return part ? [{ type: 'text-end', id: part.id }] : [];
  }

  /** Sends as much of a message as its tokens have not. */
  whole(text: string): Chunk[] {
    const begun = [...this.#open].find(([, part]) => text.trim().startsWith(part.text.trim()));
    const [callId = '', part] = begun ?? [];
    const rest = part ? text.trim().slice(part.text.trimStart().length) : text;
    return [...(rest ? this.token(callId, rest) : []), ...this.abandon(callId)];
  }

  close(): Chunk[] {
    return [...this.#open.keys()].flatMap((callId) => this.abandon(callId));
  }
}
