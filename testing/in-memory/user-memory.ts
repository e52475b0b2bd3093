import { v7 as uuid } from 'uuid';
import type { Json, JsonObject } from '../../graph/json.ts';
import type { Embedding, FactChange, MemoryStore, NewNote, Recalled } from '../../sdk/memory/store.ts';
import { termsOfNote, termsOfQuery } from '../../sdk/memory/terms.ts';
import { cosine } from './cosine.ts';

type Expiring = { expiresAt: number };
type Note = Expiring & Omit<Recalled, 'similarity'> & Pick<NewNote, 'embedding'>;

/** One user's facts and notes in the test kit. Its text search matches whole words, where PostgreSQL's matches stems. */
export class InMemoryUserMemory implements MemoryStore {
  readonly #facts = new Map<string, Expiring & { value: Json }>();
  /** Newest first. */
  #notes: Note[] = [];

  constructor(private readonly now: () => number) {}

  async facts(): Promise<JsonObject> {
    const live = [...this.#facts].filter(([, { expiresAt }]) => expiresAt > this.now());
    return Object.fromEntries(live.map(([name, { value }]) => [name, value]));
  }

  async changeFacts(_callId: string, { set, unset, ttlMs = Infinity }: FactChange): Promise<void> {
    for (const [name, value] of Object.entries(set)) this.#facts.set(name, { value, expiresAt: this.now() + ttlMs });
    for (const name of unset) this.#facts.delete(name);
  }

  async remember(_callId: string, { text, embedding, ttlMs = Infinity }: NewNote): Promise<{ id: string }> {
    const id = this.#live.find((note) => note.text === text)?.id ?? uuid();
    const note = {
      id,
      text,
      embedding,
      rememberedAt: new Date(this.now()).toISOString(),
      expiresAt: this.now() + ttlMs,
    };
    this.#notes = [note, ...this.#live.filter((other) => other.id !== id)];
    return { id };
  }

  async forget(_callId: string, id: string): Promise<{ forgotten: boolean }> {
    const forgotten = this.#live.some((note) => note.id === id);
    this.#notes = this.#live.filter((note) => note.id !== id);
    return { forgotten };
  }

  async findByWords(query: string, limit: number): Promise<Recalled[]> {
    const asked = Object.values(termsOfQuery(query)).flat();
    const shared = ({ text }: Note): number =>
      Object.values(termsOfNote(text))
        .flat()
        .filter((term) => asked.includes(term)).length;
    const best = this.#live.filter(shared).toSorted((a, b) => shared(b) - shared(a));
    return best.slice(0, limit).map((note) => recalled(note, null));
  }

  async findByMeaning({ vector }: Embedding, limit: number): Promise<Recalled[]> {
    const similarity = ({ embedding }: Note): number => cosine(embedding?.vector ?? [], vector) || 0;
    const best = this.#live.toSorted((a, b) => similarity(b) - similarity(a));
    return best.slice(0, limit).map((note) => recalled(note, similarity(note)));
  }

  /** The kit's embedding model neither changes nor fails, so no note lacks its vector. */
  async unembedded(): Promise<never[]> {
    return [];
  }

  async addEmbeddings(): Promise<void> {}

  get #live(): Note[] {
    return this.#notes.filter(({ expiresAt }) => expiresAt > this.now());
  }
}

function recalled({ id, text, rememberedAt }: Note, similarity: number | null): Recalled {
  return { id, text, rememberedAt, similarity };
}
