// Shopify's GraphQL Admin API, which reports most faults inside a 200.
import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError, z } from 'holdpoint';
import { type Answer, jsonApi, unavailable } from '../../../json-api.ts';
import { misconfigured } from '../faults.ts';
import type { ShopRead } from '../shop.ts';

export const API_VERSION = '2026-10';

export type ShopifyOptions = {
  /** Such as `https://my-store.myshopify.com`. */
  url: string;
} & (
  | { /** An Admin API access token that does not expire. */ token: string }
  | {
      /** An app's credentials, for which Shopify gives a token that lasts a day. */ clientId: string;
      clientSecret: string;
    }
);

export type AdminApi = <Data>(query: string, variables: object, data: z.ZodType<Data>, call: ShopRead) => Promise<Data>;

const Envelope = z.object({
  data: z.record(z.string(), z.unknown()).nullish(),
  errors: z
    .array(z.object({ message: z.string(), extensions: z.object({ code: z.string().optional() }).nullish() }))
    .default([]),
  extensions: z
    .object({
      cost: z
        .object({
          requestedQueryCost: z.number(),
          throttleStatus: z.object({ currentlyAvailable: z.number(), restoreRate: z.number().positive() }),
        })
        .optional(),
    })
    .nullish(),
});
type Envelope = z.infer<typeof Envelope>;

const Grant = z.object({ access_token: z.string(), expires_in: z.number() });

/** Bad credentials, or a store that is frozen, locked or unknown. */
const DENIED = [400, 401, 402, 403, 404, 423];
const ADVICE =
  "Check the store's address and the app's credentials, and that it has the scopes write_orders and read_customers.";
/** A short pause is made here, so that a list does not start again from its first page. A longer one frees the worker. */
const LONGEST_PAUSE_MS = 1000;
const MOST_PAUSES = 2;
/** So that no token expires on its way to Shopify. */
const RENEW_EARLY_MS = 60_000;

export function adminApi(options: ShopifyOptions): AdminApi {
  const { url } = options;
  const api = jsonApi({ name: 'Shopify store', code: 'SHOP', url: URL.canParse(url) ? new URL(url).origin : '' });
  if (!('token' in options ? options.token : options.clientId && options.clientSecret))
    throw new TypeError('shopify needs a token, or a clientId and a clientSecret.');
  let granted: { token: string; until: number } | undefined;

  function read<Body>(answer: Answer, body: z.ZodType<Body>): Body {
    if (DENIED.includes(answer.status)) throw misconfigured(api.describe(answer), ADVICE);
    return api.parse(answer, body);
  }

  async function accessToken(call: ShopRead): Promise<string> {
    if ('token' in options) return options.token;
    if (granted && Date.now() < granted.until) return granted.token;
    const { clientId: client_id, clientSecret: client_secret } = options;
    const body = new URLSearchParams({ grant_type: 'client_credentials', client_id, client_secret });
    const grant = read(await api.send('/admin/oauth/access_token', call, { method: 'POST', body }), Grant);
    granted = { token: grant.access_token, until: Date.now() + grant.expires_in * 1000 - RENEW_EARLY_MS };
    return grant.access_token;
  }

  async function send(body: string, call: ShopRead): Promise<Answer> {
    const headers = { 'content-type': 'application/json', 'x-shopify-access-token': await accessToken(call) };
    return api.send(`/admin/api/${API_VERSION}/graphql.json`, call, { method: 'POST', headers, body });
  }

  /** A token that was granted may be revoked before it expires. */
  async function sendSignedIn(body: string, call: ShopRead): Promise<Answer> {
    const answer = await send(body, call);
    if (answer.status !== 401 || 'token' in options) return answer;
    granted = undefined;
    return send(body, call);
  }

  async function post(body: string, call: ShopRead, pausesLeft = MOST_PAUSES): Promise<Envelope> {
    const envelope = read(await sendSignedIn(body, call), Envelope);
    if (!hasCode(envelope, 'THROTTLED')) return envelope;
    const retryAfterMs = refillMs(envelope);
    if (retryAfterMs > LONGEST_PAUSE_MS || pausesLeft === 0)
      throw new ToolError('SHOP_UNAVAILABLE', 'Shopify is throttling requests.', { transient: true, retryAfterMs });
    await sleep(retryAfterMs, undefined, { signal: call.signal });
    return post(body, call, pausesLeft - 1);
  }

  return async (query, variables, data, call) => {
    const envelope = await post(JSON.stringify({ query, variables }), call);
    if (envelope.errors.length > 0) throw faultOf(envelope, query);
    const parsed = data.safeParse(envelope.data);
    if (parsed.success) return parsed.data;
    throw unavailable('SHOP', `Shopify's answer could not be read. ${z.prettifyError(parsed.error)}`);
  };
}

const hasCode = ({ errors }: Envelope, code: string): boolean => errors.some((each) => each.extensions?.code === code);

/** How long until the store's bucket of points holds what the query costs. */
function refillMs({ extensions }: Envelope): number {
  if (!extensions?.cost) return LONGEST_PAUSE_MS;
  const { requestedQueryCost, throttleStatus } = extensions.cost;
  const missing = Math.max(0, requestedQueryCost - throttleStatus.currentlyAvailable);
  return Math.ceil((missing / throttleStatus.restoreRate) * 1000);
}

function faultOf(envelope: Envelope, query: string): ToolError {
  const cause = `Shopify answered: ${envelope.errors.map(({ message }) => message).join(' ')}`;
  // A mutation that returned anything has run, whichever part of its answer was then denied.
  const hasRun = query.trimStart().startsWith('mutation') && Object.values(envelope.data ?? {}).some(Boolean);
  const isDenied = hasCode(envelope, 'ACCESS_DENIED') || hasCode(envelope, 'SHOP_INACTIVE');
  return isDenied && !hasRun ? misconfigured(cause, ADVICE) : unavailable('SHOP', cause);
}
