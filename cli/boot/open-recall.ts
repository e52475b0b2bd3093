import type { Logger } from 'pino';
import { createEmbedder } from '../../providers/openai/embedder.ts';
import type { Backend } from '../../runtime/backends/backend.ts';
import { chooseRecall, type RecallSetup } from '../../runtime/memory/recall-mode.ts';
import type { Config } from '../../sdk/config.ts';
import { recall } from '../../sdk/memory/notes.ts';
import type { Settings } from './settings.ts';

/** Settles how recall searches, and says so to whoever uses it or has asked for embeddings. */
export async function openRecall(
  { db }: Backend,
  config: Config,
  settings: Settings,
  log: Logger,
): Promise<RecallSetup> {
  const { OPENAI_API_KEY: apiKey, OPENAI_BASE_URL: baseUrl, OPENAI_EMBEDDING_MODEL: model } = settings;
  const embedder = createEmbedder(config.embeddings, { apiKey, baseUrl, model }, (reason) =>
    log.warn({ reason }, 'The embedding model failed, so a call went on without it.'),
  );
  const recalling = await chooseRecall(db, embedder);
  if (recalling.mode.reason === 'no_pgvector') log.warn(recalling.notice);
  else if (embedder || config.agents.some(({ tools }) => tools.has(recall.name))) log.info(recalling.notice);
  return recalling;
}
