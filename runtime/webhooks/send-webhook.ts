import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { context } from '@opentelemetry/api';
import { suppressTracing } from '@opentelemetry/core';
import { useAgent } from 'request-filtering-agent';
import { Webhook } from 'standardwebhooks';
import { messageOf } from '../../graph/errors.ts';
import { VERSION } from '../package.ts';
import type { DeliveryAttempt, AttemptResult } from './deliveries.ts';

export const SEND_TIMEOUT_MS = 15_000;

/** One attempt, as Standard Webhooks has it. It follows no redirect, and reads nothing of the answer but its status. */
export async function sendWebhook(
  delivery: DeliveryAttempt,
  allowsPrivate: boolean,
  stop: AbortSignal,
): Promise<AttemptResult> {
  try {
    // A span would hold the URL, which may hold a token.
    const status = await context.with(suppressTracing(context.active()), () => post(delivery, allowsPrivate, stop));
    return { status, error: status >= 200 && status < 300 ? null : `The answer was HTTP ${status}.` };
  } catch (error) {
    // A name with several addresses fails with one error for each, and no message of its own.
    return { status: null, error: messageOf(error instanceof AggregateError ? error.errors[0] : error) };
  }
}

async function post(
  { id, url, secret, body }: DeliveryAttempt,
  allowsPrivate: boolean,
  signal: AbortSignal,
): Promise<number> {
  const now = new Date();
  const request = (url.startsWith('https:') ? https : http).request(url, {
    method: 'POST',
    agent: useAgent(url, { allowPrivateIPAddress: allowsPrivate }),
    signal,
    headers: {
      'content-type': 'application/json',
      'user-agent': `Holdpoint/${VERSION}`,
      'webhook-id': id,
      'webhook-timestamp': Math.floor(now.getTime() / 1000),
      'webhook-signature': new Webhook(secret).sign(id, now, body),
    },
  });
  const timer = setTimeout(
    () => request.destroy(new Error(`No answer within ${SEND_TIMEOUT_MS} ms.`)),
    SEND_TIMEOUT_MS,
  );
  try {
    const [response] = (await once(request.end(body), 'response')) as [IncomingMessage];
    return response.statusCode ?? 0;
  } finally {
    clearTimeout(timer);
    request.on('error', () => {}).destroy();
  }
}
