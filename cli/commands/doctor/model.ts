import { ModelError } from '../../../sdk/errors.ts';
import type { Model } from '../../../sdk/models/model.ts';
import { CheckFailure } from './check-failure.ts';

/** A local server may first have to load the model. */
const TIMEOUT_S = 60;

const OF_SETTINGS: Record<string, string> = {
  MODEL_UNAUTHORIZED: 'Check OPENAI_API_KEY, or its "apiKey" in the config.',
  MODEL_REQUEST_INVALID: 'Check OPENAI_MODEL and the path of OPENAI_BASE_URL, or the same in the config.',
};
const OF_ACCOUNT: Record<string, string> = {
  QUOTA_EXCEEDED: 'Add credit to the account of this key.',
  RATE_LIMITED: 'Try again in a minute, or ask the provider for a higher limit.',
};
const OF_AI_SDK = "Check the model's name, and the key and URL that its provider has, in the config.";
const UNREACHABLE = 'See that the server is up, and check OPENAI_BASE_URL or its "baseUrl" in the config.';

/** Only a real request shows that the key, the model's name and the account's credit are all good. */
export async function checkModel(model: Model): Promise<string> {
  const signal = AbortSignal.timeout(TIMEOUT_S * 1000);
  try {
    await model.complete({ messages: [{ role: 'user', content: 'Say OK.' }] }, { signal, onToken() {} });
    return `"${model.name}" (${model.settings.model}) answers.`;
  } catch (error) {
    const code = error instanceof ModelError ? error.code : '';
    const ofSettings = model.settings.provider ? OF_AI_SDK : (OF_SETTINGS[code] ?? UNREACHABLE);
    const cause = signal.aborted ? `Model "${model.name}" gave no answer in ${TIMEOUT_S} s.` : error;
    throw new CheckFailure(cause, OF_ACCOUNT[code] ?? ofSettings);
  }
}
