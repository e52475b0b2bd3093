import { didYouMean } from '../graph/suggest.ts';
import { checkDefinition, invalidDefinition } from '../sdk/errors.ts';
import { modelSettingsSchema, type Model, type Models, type ModelSettings } from '../sdk/models/model.ts';
import { aiSdkModel } from './ai-sdk/ai-sdk-model.ts';
import { withPlainerRequests } from './common/plainer-requests.ts';
import { sendable } from './common/sendable.ts';
import { openAiModel } from './openai/openai-model.ts';
import { resolve, type Defaults } from './openai/settings.ts';

export function createModels(
  settings: Record<string, ModelSettings> | undefined,
  defaults: Defaults,
  { impliesDefault = true } = {},
): Models {
  // A key alone describes no model: many shells export one for other programs.
  const named = { ...(impliesDefault && (defaults.model || defaults.baseUrl) && { default: {} }), ...settings };
  const names = Object.keys(named);
  return new Map(
    Object.entries<ModelSettings>(named).map(([name, own]) => {
      if (own.backup !== undefined && !names.includes(own.backup)) {
        const hint = didYouMean(own.backup, names);
        throw invalidDefinition(`The backup of model "${name}" is "${own.backup}", which is not in "models".${hint}`);
      }
      return [name, createModel(name, own, defaults)];
    }),
  );
}

function createModel(name: string, own: ModelSettings, defaults: Defaults): Model {
  checkDefinition(modelSettingsSchema, own, `Model "${name}"`);
  const { model, reasoningEffort, headers, providerOptions, ...settings } = own;
  const client =
    typeof model === 'string' || model === undefined
      ? openAiModel(name, resolve(name, { ...settings, model }, defaults))
      : aiSdkModel(name, model, settings);
  return {
    ...client,
    complete: (request, completion) =>
      withPlainerRequests(sendable(request, { reasoningEffort, headers, providerOptions }), (each) =>
        client.complete(each, completion),
      ),
  };
}
