import type { APIError, OpenAI } from 'openai';
import { messageOf } from '../../graph/errors.ts';
import { didYouMean } from '../../graph/suggest.ts';
import { checkDefinition, invalidDefinition, ModelError } from '../../sdk/errors.ts';
import {
  modelSettingsSchema,
  type Model,
  type ModelRequest,
  type Models,
  type ModelSettings,
} from '../../sdk/models/model.ts';
import { chat } from './chat-completions.ts';
import { usageOf } from './cost.ts';
import { errorOf, quirksBehind, type Rejection } from './errors.ts';
import type { Quirk } from './protocol.ts';
import { answerOf, readDraft } from './read-answer.ts';
import { responses } from './responses.ts';

/** The `OPENAI_*` settings. */
export type Defaults = Pick<ModelSettings, 'apiKey' | 'baseUrl' | 'model'>;
type Resolved = ModelSettings & Required<Pick<ModelSettings, 'model' | 'baseUrl' | 'protocol'>>;

const OPENAI_URL = 'https://api.openai.com/v1';
/** The caller's signal is the time-out, so the client's own must never come first. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

export function createModels(settings: Record<string, ModelSettings> | undefined, defaults: Defaults): Models {
  // A key alone describes no model: many shells export one for other programs.
  const named = { ...((defaults.model || defaults.baseUrl) && { default: {} }), ...settings };
  const names = Object.keys(named);
  return new Map(
    Object.entries<ModelSettings>(named).map(([name, own]) => {
      if (own.backup !== undefined && !names.includes(own.backup)) {
        const hint = didYouMean(own.backup, names);
        throw invalidDefinition(`The backup of model "${name}" is "${own.backup}", which is not in "models".${hint}`);
      }
      return [name, openAiModel(name, resolve(name, own, defaults))];
    }),
  );
}

export function resolve(name: string, own: ModelSettings, defaults: Defaults, setting = 'OPENAI_MODEL'): Resolved {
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
  return (url || OPENAI_URL).replace(/\/$/, '');
}

function openAiModel(name: string, { apiKey, ...settings }: Resolved): Model {
  const { model } = settings;
  const protocol = settings.protocol === 'chat' ? chat : responses;
  /** What this server has objected to, so that only the first call pays for finding out. */
  const refused = new Set<Quirk>();
  let client: Promise<OpenAI> | undefined;

  async function post(request: ModelRequest, signal: AbortSignal): Promise<Response> {
    const openai = await (client ??= connect(settings.baseUrl, apiKey));
    const avoided = new Set(refused);
    const body = protocol.body(request, { model, refused: avoided });
    try {
      return await openai.post(protocol.path, { body, signal }).asResponse();
    } catch (error) {
      signal.throwIfAborted();
      const rejection = rejectionOf(error);
      if (!rejection) throw unreachable(name, error);
      const quirk = quirksBehind(rejection, request).find((each) => !avoided.has(each));
      if (!quirk) throw errorOf(name, rejection);
      refused.add(quirk);
      return post(request, signal);
    }
  }

  return {
    name,
    settings,
    async complete(request, { signal, onToken }) {
      const draft = await post(request, signal)
        .then((response) => readDraft(response, protocol, request.format ? () => {} : onToken))
        .catch((error: unknown) => {
          // Some gateways quote the key that they refuse, and an error is stored with its run.
          if (error instanceof ModelError && apiKey) error.message = error.message.replaceAll(apiKey, '[key]');
          throw error;
        });
      signal.throwIfAborted();
      return answerOf(draft, { name, model }, draft.tokens ? await usageOf(draft.tokens, settings) : null);
    },
  };
}

export async function connect(baseURL: string, apiKey: string | undefined): Promise<OpenAI> {
  const { OpenAI } = await import('openai');
  class Client extends OpenAI {
    /** The client reads only `{ error }`, and drops the bodies that Gemini, Mistral and vLLM send. */
    protected override makeStatusError(
      status: number,
      body: object,
      text: string | undefined,
      headers: Headers,
    ): APIError {
      const first = [body as { error?: unknown } | undefined].flat()[0];
      const error = first?.error ?? first ?? text;
      return super.makeStatusError(
        status,
        { error: typeof error === 'string' ? { message: error } : error },
        text,
        headers,
      );
    }
  }
  return new Client({
    baseURL,
    // The client insists on a key, which a local server does not have.
    ...(apiKey ? { apiKey } : { apiKey: 'none', defaultHeaders: { Authorization: null } }),
    // Left unset, these would come from the environment, whichever server this is.
    adminAPIKey: null,
    organization: null,
    project: null,
    maxRetries: 0,
    timeout: NO_TIMEOUT_MS,
    logLevel: 'off',
  });
}

function rejectionOf(thrown: unknown): Rejection | undefined {
  const { status, headers, error } = thrown as APIError;
  return status === undefined ? undefined : { status, headers, fault: error ?? {} };
}

function unreachable(name: string, error: unknown): ModelError {
  let cause = error as Error;
  while (cause.cause) cause = cause.cause as Error;
  const message = `Model "${name}" could not be reached: ${messageOf(cause) || messageOf(error)}`;
  return new ModelError('MODEL_UNAVAILABLE', message, { transient: true, cause: error });
}
