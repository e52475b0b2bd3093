import type { JsonObject } from '../../graph/json.ts';

/** `model` is the name of the embedder that made it. */
export type Embedding = { model: string; vector: number[] };

export type Recalled = {
  id: string;
  text: string;
  rememberedAt: string;
  /** The cosine, from -1 to 1. Null in a text search. */
  similarity: number | null;
};

export interface NewNote {
  text: string;
  ttlMs?: number | undefined;
  embedding?: Embedding | undefined;
}

export interface FactChange {
  set: JsonObject;
  unset: string[];
  ttlMs?: number | undefined;
}

/** What is remembered of one user. A write is audited, and a repeat with the same `callId` changes nothing. */
export interface MemoryStore {
  facts(): Promise<JsonObject>;
  changeFacts(callId: string, change: FactChange): Promise<void>;
  /** A text that is there already keeps its id. */
  remember(callId: string, note: NewNote): Promise<{ id: string }>;
  forget(callId: string, id: string): Promise<{ forgotten: boolean }>;
  findByWords(query: string, limit: number): Promise<Recalled[]>;
  findByMeaning(query: Embedding, limit: number): Promise<Recalled[]>;
  /** Notes that have no vector from this model. */
  unembedded(model: string, limit: number): Promise<{ id: string; text: string }[]>;
  addEmbeddings(notes: { id: string; embedding: Embedding }[]): Promise<void>;
}
