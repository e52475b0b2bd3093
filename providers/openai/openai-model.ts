import type { APIError, OpenAI } from 'openai';
import { ModelError } from '../../sdk/errors.ts';
import type { Model, ModelRequest } from '../../sdk/models/model.ts';
import { usageOf } from '../common/cost.ts';
import { answerOf } from '../common/draft.ts';
import { errorOf, unreachable, type Rejection } from '../common/errors.ts';
import { quirksBehind, type Quirk } from '../common/quirks.ts';
import { chat } from './chat-completions.ts';
import { readDraft } from './read-answer.ts';
import { responses } from './responses.ts';
import type { Resolved } from './settings.ts';
import { withOwnFields } from './tuning.ts';

/** The caller's signal is the time-out, so the client's own must never come first. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

export function openAiModel(name: string, { apiKey, ...settings }: Resolved): Model {
  const { model } = settings;
  const protocol = settings.protocol === 'chat' ? chat : responses;
  /** What this server has objected to, so that only the first call pays for finding out. */
  const refused = new Set<Quirk>();
  let client: Promise<OpenAI> | undefined;

  async function post(request: ModelRequest, signal: AbortSignal): Promise<Response> {
    const openai = await (client ??= connect(settings.baseUrl, apiKey));
    const avoided = new Set(refused);
    const body = withOwnFields(protocol.body(request, { model, refused: avoided }), request);
    try {
      return await openai.post(protocol.path, { body, signal, headers: request.headers }).asResponse();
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

export async function connect(baseUrl: string, apiKey: string | undefined): Promise<OpenAI> {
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
  // The client appends each path to the text of its base URL, so a query must be given apart.
  const { origin, pathname, searchParams } = new URL(baseUrl);
  // Azure's deployments, which are the URLs with this query, read a key from a header of their own.
  const keyHeaders = searchParams.has('api-version') ? { 'api-key': apiKey } : {};
  return new Client({
    baseURL: origin + pathname,
    defaultQuery: Object.fromEntries(searchParams),
    // The client insists on a key, which a local server does not have.
    ...(apiKey ? { apiKey, defaultHeaders: keyHeaders } : { apiKey: 'none', defaultHeaders: { Authorization: null } }),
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
