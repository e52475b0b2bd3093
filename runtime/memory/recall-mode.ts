import { z } from 'zod';
import type { Embedder } from '../../sdk/models/embedder.ts';
import type { PrismaClient } from '../db/generated/client.ts';
import { enableVectors } from './vectors.ts';

export const recallModeSchema = z.object({
  search: z.enum(['vector', 'text']),
  model: z.string().nullable().describe('The embedding model in use.'),
  reason: z.enum(['no_embedding_model', 'no_pgvector']).nullable().describe('Why the search is by text.'),
});

export type RecallMode = z.infer<typeof recallModeSchema>;

export interface RecallSetup {
  mode: RecallMode;
  /** Tools can use it even where `mode` says that stored vectors cannot be searched. */
  embedder?: Embedder;
  /** For the log. */
  notice: string;
}

/** The extension is created only where there is an embedding model to use it. */
export async function chooseRecall(db: PrismaClient, embedder: Embedder | undefined): Promise<RecallSetup> {
  if (!embedder) return WITHOUT_EMBEDDINGS;
  const obstacle = await enableVectors(db);
  if (obstacle === undefined) {
    const mode = { search: 'vector', model: embedder.name, reason: null } as const;
    return { mode, embedder, notice: `Recall searches by meaning, with ${embedder.name} and pgvector.` };
  }
  return {
    mode: { search: 'text', model: null, reason: 'no_pgvector' },
    embedder,
    notice: `Recall uses text search, and semantic caches match exactly, because pgvector cannot be used. ${obstacle}`,
  };
}

export const WITHOUT_EMBEDDINGS: RecallSetup = {
  mode: { search: 'text', model: null, reason: 'no_embedding_model' },
  notice: 'Recall uses text search. Set OPENAI_EMBEDDING_MODEL to search by meaning.',
};
