/** The AI SDK's errors are known by their fields and names, since each provider brings its own copy of their classes. */
import type { APICallError } from '@ai-sdk/provider';
import { messageOf } from '../../graph/errors.ts';
import { isJson } from '../../graph/json-text.ts';
import { isPlainObject } from '../../graph/json.ts';
import { ModelError } from '../../sdk/errors.ts';
import { errorOf, unreachable, type ProviderFault, type Rejection } from '../common/errors.ts';

/** What a provider throws before it sends anything. */
const UNSENT: Record<string, string> = {
  AI_LoadAPIKeyError: 'MODEL_UNAUTHORIZED',
  AI_LoadSettingError: 'MODEL_REQUEST_INVALID',
  AI_InvalidArgumentError: 'MODEL_REQUEST_INVALID',
  AI_InvalidPromptError: 'MODEL_REQUEST_INVALID',
  AI_NoSuchModelError: 'MODEL_REQUEST_INVALID',
  AI_UnsupportedFunctionalityError: 'MODEL_REQUEST_INVALID',
};

export function failureOf(name: string, error: unknown): ModelError {
  const rejection = rejectionOf(error);
  if (rejection) return errorOf(name, rejection);
  const code = UNSENT[(Object(error) as Error).name];
  if (!code) return unreachable(name, error);
  return new ModelError(code, `Model "${name}" could not be asked: ${messageOf(error)}`);
}

/** Undefined unless the provider answered with an error. */
export function rejectionOf(error: unknown): Rejection | undefined {
  const { statusCode: status = 0, responseHeaders } = Object(error) as Partial<APICallError>;
  return status < 400 ? undefined : { status, headers: new Headers(responseHeaders), fault: faultOf(error) };
}

/** An error of a response or of a stream, which may be an `Error`, the provider's own JSON or a text. */
export function faultOf(error: unknown): ProviderFault {
  if (typeof error !== 'object' || error === null) return { message: String(error) };
  const { responseBody = '', statusCode, data } = error as Partial<APICallError>;
  const [body] = [isJson(responseBody) ? (JSON.parse(responseBody) as unknown) : (data ?? error)].flat();
  const inner = isPlainObject(body) && isPlainObject(body.error) ? body.error : body;
  const { message, code, type, param } = { ...error, ...(Object(inner) as ProviderFault) };
  const said = message ?? ((error as Error).message || responseBody || JSON.stringify(inner));
  return { message: said, code, type, param, status_code: statusCode };
}
