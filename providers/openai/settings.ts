import { checkDefinition, invalidDefinition } from '../../sdk/errors.ts';
import { modelSettingsSchema, type ModelSettings } from '../../sdk/models/model.ts';

type Given = Omit<ModelSettings, 'model'> & { model?: string | undefined };
/** The `OPENAI_*` settings. */
export type Defaults = Pick<Given, 'apiKey' | 'baseUrl' | 'model'>;
export type Resolved = Given & { model: string } & Required<Pick<Given, 'baseUrl' | 'protocol'>>;

const OPENAI_URL = 'https://api.openai.com/v1';

export function resolve(name: string, own: Given, defaults: Defaults, setting = 'OPENAI_MODEL'): Resolved {
  const model = own.model ?? defaults.model;
  const givenUrl = own.baseUrl ?? (defaults.baseUrl || undefined);
  const baseUrl = normalUrl(givenUrl);
  // The default key belongs to the default server, and no other may see it.
  const apiKey = own.apiKey ?? (baseUrl === normalUrl(defaults.baseUrl) ? defaults.apiKey : undefined);
  if (!model) throw invalidDefinition(`Model "${name}" names no model. Set ${setting}, or its "model" in the config.`);
  if (!apiKey && baseUrl === OPENAI_URL) {
    throw invalidDefinition(`Model "${name}" has no API key. Set OPENAI_API_KEY, or its "apiKey" in the config.`);
  }
  const resolved = { ...own, model, baseUrl, apiKey, protocol: own.protocol ?? (givenUrl ? 'chat' : 'responses') };
  checkDefinition(modelSettingsSchema, resolved, `Model "${name}"`);
  return resolved;
}

function normalUrl(url: string | undefined): string {
  return (url || OPENAI_URL).replace(/\/(?=\?|$)/, '');
}
