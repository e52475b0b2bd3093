import { ToolError, z } from 'holdpoint';
import { Order, Refund, type Shop, type ShopRead, type ShopWrite } from './shop.ts';
import { unavailable } from './unavailable.ts';

export interface HttpShopOptions {
  url: string;
  /** Sent as a bearer token. */
  token?: string;
}

/** The shop timed out, is still working on this key, or is busy. */
const TRY_AGAIN = [408, 409, 425, 429];
/** These are decided before the key is looked up, so on a resend they say nothing of the first send. */
const BEFORE_THE_KEY = [401, 403, 404, 405, 422];
/** Enough of the shop's own words to explain a refusal. */
const EXCERPT_LENGTH = 200;

const OrderList = z.object({ data: z.array(Order) });
const Ticket = z.object({ id: z.string() });

/** An order system that serves the HTTP API described in docs/after-sales.md. */
export function httpShop({ url, token }: HttpShopOptions): Shop {
  if (!z.url({ protocol: /^https?$/ }).safeParse(url).success) {
    throw new Error('The address of the shop must be an http or https URL, such as https://shop.example/api.');
  }
  const authorization: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};

  async function send(path: string, { signal, traceparent }: ShopRead, init: Outgoing = {}): Promise<Answer> {
    try {
      const headers = {
        accept: 'application/json',
        ...authorization,
        ...(traceparent && { traceparent }),
        ...init.headers,
      };
      // A redirect that is followed turns a POST into a GET.
      const response = await fetch(
        url.replace(/\/?$/, () => path),
        { ...init, headers, signal, redirect: 'manual' },
      );
      return { status: response.status, text: await response.text(), retryAfter: response.headers.get('retry-after') };
    } catch (error) {
      signal.throwIfAborted();
      throw unavailable(`The shop did not answer: ${String((error as Error).cause ?? error)}`);
    }
  }

  async function read<T>(path: string, schema: z.ZodType<T>, call: ShopRead): Promise<T | null> {
    const answer = await send(path, call);
    return answer.status === 404 ? null : parse(answer, schema);
  }

  async function write<T>(path: string, body: object, schema: z.ZodType<T>, call: ShopWrite): Promise<T> {
    const headers = { 'content-type': 'application/json', 'idempotency-key': call.idempotencyKey };
    const answer = await send(path, call, { method: 'POST', headers, body: JSON.stringify(body) });
    if (isRefusal(answer.status, call.attempt)) throw new ToolError('SHOP_REFUSED', describe(answer));
    return parse(answer, schema);
  }

  return {
    getOrder: (orderId, call) => read(`/orders/${segment(orderId)}`, Order, call),
    listOrders: async (customerId, call) =>
      (await read(`/customers/${segment(customerId)}/orders`, OrderList, call))?.data ?? [],
    refund: (request, call) => write('/refunds', request, Refund, call),
    openTicket: (request, call) => write('/tickets', request, Ticket, call),
  };
}

type Outgoing = Omit<RequestInit, 'headers'> & { headers?: Record<string, string> };

interface Answer {
  status: number;
  text: string;
  retryAfter: string | null;
}

function segment(id: string): string {
  // A URL reads "." and ".." as steps through the path, however they are encoded.
  if (/^\.{0,2}$/.test(id)) throw new ToolError('INVALID_ARGUMENTS', `"${id}" cannot be an id in the shop.`);
  return encodeURIComponent(id);
}

function isRefusal(status: number, attempt: number): boolean {
  if (status < 400 || status >= 500 || TRY_AGAIN.includes(status)) return false;
  return attempt === 1 || !BEFORE_THE_KEY.includes(status);
}

const describe = ({ status, text }: Answer): string => `The shop answered ${status}: ${text.slice(0, EXCERPT_LENGTH)}`;

function parse<T>(answer: Answer, schema: z.ZodType<T>): T {
  if (answer.status >= 300) throw unavailable(describe(answer), answer.retryAfter);
  try {
    return schema.parse(JSON.parse(answer.text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : 'It is not JSON.';
    throw unavailable(`The shop's answer could not be read. ${cause}`);
  }
}
