import { isUtf8 } from 'node:buffer';
import { promisify } from 'node:util';
import express, { type Request, type Response } from 'express';
import { messageOf } from '../graph/errors.ts';
import { toJson, type Json } from '../graph/json.ts';
import { invalid } from '../runtime/refusal.ts';

export const MAX_BODY_BYTES = 4 * 2 ** 20;

const parse = promisify(
  express.json({
    limit: MAX_BODY_BYTES,
    // `curl -d` calls JSON a form.
    type: () => true,
    verify(_request, _response, bytes, encoding) {
      if (encoding === 'utf-8' && !isUtf8(bytes))
        throw invalid('The body is not UTF-8, and its text would be garbled.');
    },
  }),
);

/** Called once the sender is known, so that a stranger cannot make us read anything. */
export async function readJson(request: Request, response: Response): Promise<Json> {
  await parse(request, response);
  try {
    return toJson(request.body ?? {}, 'body');
  } catch (error) {
    throw invalid(`The ${messageOf(error)}.`);
  }
}
