import { isUtf8 } from 'node:buffer';
import { promisify } from 'node:util';
import express, { type Request, type Response } from 'express';
import { messageOf } from '../graph/errors.ts';
import { InexactNumberError, parseExactJson } from '../graph/json-numbers.ts';
import { hasMoreValuesThan } from '../graph/json-text.ts';
import { MAX_JSON_DEPTH, toJson, type Json } from '../graph/json.ts';
import { invalid } from '../runtime/requests/refusal.ts';
import { attachmentOf } from '../sdk/models/parts.ts';

const MAX_BODY_BYTES = 4 * 2 ** 20;
/** Room for a photo of 12 MB in base64. An attachment is not searched or indexed, so it costs far less than text. */
const MAX_BYTES_WITH_ATTACHMENTS = 16 * 2 ** 20;
export const TOO_LARGE = `A body may have ${MAX_BODY_BYTES} bytes, or ${MAX_BYTES_WITH_ATTACHMENTS} with the images and files of its messages.`;
/** Time goes by values, not bytes: `JSON.parse` alone holds the event loop too long for 4 MiB of tiny objects. */
const MAX_BODY_VALUES = 50_000;

const readText = promisify(
  express.text({
    limit: MAX_BYTES_WITH_ATTACHMENTS,
    // `curl -d` calls JSON a form.
    type: () => true,
    verify(_request, _response, bytes, encoding) {
      if (!encoding.startsWith('utf-'))
        throw Object.assign(new Error(`The charset "${encoding}" is not supported. Send UTF-8.`), { status: 415 });
      if (encoding === 'utf-8' && !isUtf8(bytes))
        throw invalid('The body is not UTF-8, and its text would be garbled.');
    },
  }),
);

/** Called once the sender is known, so that a stranger cannot make us read anything. */
export async function readJson(request: Request, response: Response): Promise<Json> {
  await readText(request, response);
  const text = (request.body as string | undefined) || '{}';
  const body = asJson(parse(text));
  const excess = Buffer.byteLength(text) - MAX_BODY_BYTES;
  if (excess > 0 && excess > attachedBytes(body)) throw Object.assign(new Error(TOO_LARGE), { status: 413 });
  return body;
}

function attachedBytes(value: Json): number {
  if (typeof value !== 'object' || value === null) return 0;
  const attachment = !Array.isArray(value) && attachmentOf(value);
  if (attachment) return JSON.stringify(attachment).length;
  return Object.values(value).reduce<number>((sum, item) => sum + attachedBytes(item), 0);
}

function asJson(body: unknown): Json {
  try {
    return toJson(body, 'body');
  } catch (error) {
    throw invalid(`The ${messageOf(error)}.`);
  }
}

function parse(text: string): unknown {
  if (hasMoreValuesThan(text, MAX_BODY_VALUES))
    throw invalid(
      `A body may hold ${MAX_BODY_VALUES} JSON values, nested up to ${MAX_JSON_DEPTH} levels deep. Send a large table as one string, or in several runs.`,
    );
  try {
    return parseExactJson(text);
  } catch (error) {
    throw invalid(error instanceof InexactNumberError ? error.message : `The body is not JSON. ${messageOf(error)}`);
  }
}
