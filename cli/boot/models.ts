import { createModels } from '../../providers/create-models.ts';
import type { Config } from '../../sdk/config.ts';
import type { Models } from '../../sdk/models/model.ts';
import type { Settings } from './settings.ts';

/** The config's models, with the `OPENAI_*` settings as their defaults. */
export function modelsOf(named: Config['models'], settings: Settings): Models {
  const { OPENAI_API_KEY: apiKey, OPENAI_BASE_URL: baseUrl, OPENAI_MODEL: model } = settings;
  // The server may be there for the embedding model alone, and then describes no default model.
  const onlyEmbeds = settings.OPENAI_EMBEDDING_MODEL !== undefined && model === undefined;
  return createModels(named, { apiKey, baseUrl, model }, { impliesDefault: !onlyEmbeds });
}
