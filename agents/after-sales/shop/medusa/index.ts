// Medusa ignores the Idempotency-Key header. It does take a refund's key in the body, which holds back a second request
// while the first is in flight. But it checks the sum before the key, so it may refuse the repeat of a refund that it
// has paid, and it may fail after the money has moved. So what was paid is always read from its books.
import { ToolError, z } from 'holdpoint';
import { type Answer, isRefusal, jsonApi, needsPerson, segment, unavailable } from '../../../json-api.ts';
import { formatMoney } from '../../money.ts';
import { sumOf, toDecimal } from '../decimal-sums.ts';
import { doubtingResends, misconfigured } from '../faults.ts';
import { hasKey, refundNote } from '../refund-note.ts';
import type { Refund, RefundRequest, Shop, ShopRead, ShopWrite } from '../shop.ts';
import { splitRefund } from '../split-refund.ts';
import { MedusaOrder, ORDER_FIELDS, type Payment, paymentsOf, toOrder } from './orders.ts';

export interface MedusaOptions {
  /** The server's address, without `/admin`. */
  url: string;
  /** A secret API key. */
  token: string;
}

const PAGE_SIZE = 50;
const OrderPage = z.object({ orders: z.array(MedusaOrder), count: z.int() });
const DENIED = [401, 403, 404];
const ADVICE = 'Check that the address is that of a Medusa server, and that the token is one of its secret API keys.';

/** The orders and refunds of a Medusa store, 2.23 or later. */
export function medusa({ url, token }: MedusaOptions): Shop {
  const api = jsonApi({ name: 'Medusa server', code: 'SHOP', url: url || '' });
  if (!token) throw new TypeError('medusa needs a token: a secret API key.');
  // A secret key goes as Basic credentials, and an admin's own JSON Web Token as a bearer token.
  const authorization = token.startsWith('sk_') ? `Basic ${btoa(`${token}:`)}` : `Bearer ${token}`;

  async function findOrders(filter: { id: string } | { customer_id: string }, call: ShopRead): Promise<MedusaOrder[]> {
    // Medusa takes an empty filter for none.
    if (Object.values(filter).includes('')) return [];
    const found: MedusaOrder[] = [];
    for (;;) {
      const paging = { order: '-display_id', limit: String(PAGE_SIZE), offset: String(found.length) };
      const query = new URLSearchParams({ ...filter, ...paging, fields: ORDER_FIELDS }).toString();
      const answer = await api.send(`/admin/orders?${query}`, call, { headers: { authorization } });
      if (DENIED.includes(answer.status)) throw misconfigured(api.describe(answer), ADVICE);
      const { orders, count } = api.parse(answer, OrderPage);
      found.push(...orders);
      if (orders.length === 0 || found.length >= count) return found;
    }
  }

  /** The order's payments, each with the refund that this call has made of it. */
  async function readBooks({ orderId, currency }: RefundRequest, call: ShopWrite): Promise<Booked[]> {
    const [order] = await findOrders({ id: orderId }, call);
    if (!order) throw new ToolError('NOT_FOUND', `Medusa has no order ${orderId}.`);
    if (order.currency_code !== currency)
      throw new ToolError('WRONG_CURRENCY', `Order ${orderId} is in ${order.currency_code}.`);
    return paymentsOf(order).map((payment) => ({
      ...payment,
      own: payment.refunds.find((refund) => hasKey(refund, call.idempotencyKey)),
    }));
  }

  function sendShare({ payment, amount }: Share, request: RefundRequest, call: ShopWrite): Promise<Answer> {
    const body = JSON.stringify({
      amount: Number(toDecimal({ ...request, amount })),
      note: refundNote(request.reason, call.idempotencyKey),
      // Medusa hands the key on to the payment provider, where two payments must not share one.
      idempotency_key: `${call.idempotencyKey}-${payment.id}`,
    });
    const headers = { authorization, 'content-type': 'application/json' };
    return api.send(`/admin/payments/${segment(payment.id)}/refund`, call, { method: 'POST', headers, body });
  }

  /** Why a share is not in the books as paid. It is a refusal only if nothing at all is. */
  function faultOf(answer: Answer, books: Booked[], { currency }: RefundRequest): ToolError {
    const cause = api.describe(answer);
    if (!isRefusal(answer.status, 1) || books.some(({ own }) => own?.isPending))
      return unavailable('SHOP', cause, answer.retryAfter);
    const amount = bookedOf(books);
    if (amount > 0) return needsPerson('SHOP', `Only ${formatMoney({ amount, currency })} was refunded. ${cause}`);
    if (DENIED.includes(answer.status)) return misconfigured(cause, ADVICE);
    if (/Unrecognized.*idempotency_key/.test(answer.text))
      return misconfigured(cause, 'Upgrade Medusa to 2.23 or later, which can tell a repeated refund from a new one.');
    return new ToolError('SHOP_REFUSED', cause);
  }

  async function refund(request: RefundRequest, call: ShopWrite): Promise<Refund> {
    let books = await readBooks(request, call);
    for (const share of sharesToSend(request, books)) {
      const answer = await sendShare(share, request, call);
      // Once a share is sent, a read that is refused no longer means that nothing was paid.
      books = await readBooks(request, call).catch((error: Error) => {
        throw unavailable('SHOP', error.message);
      });
      const own = books.find(({ id }) => id === share.payment.id)?.own;
      if (!own || own.isPending) throw faultOf(answer, books, request);
    }
    return { id: books.flatMap(({ own }) => own?.id ?? []).join(','), status: 'succeeded' };
  }

  return {
    getOrder: async (id, call) => (await findOrders({ id }, call)).map(toOrder)[0] ?? null,
    listOrders: async (customerId, call) => (await findOrders({ customer_id: customerId }, call)).map(toOrder),
    refund: (request, call) => doubtingResends(call, () => refund(request, call)),
  };
}

type Booked = Payment & { own: Payment['refunds'][number] | undefined };
type Share = { payment: Booked; amount: number };

const bookedOf = (books: Booked[]): number => sumOf(books.map(({ own }) => own?.amount ?? 0));

/** A share that is pending is sent again, since Medusa then resumes it if its own first attempt has died. */
function sharesToSend({ amount, currency }: RefundRequest, books: Booked[]): Share[] {
  const unfinished = books.flatMap((payment) =>
    payment.own?.isPending ? [{ payment, amount: payment.own.amount }] : [],
  );
  const untouched = books.filter(({ own }) => !own);
  // If that refund failed, the next attempt would split ours in another way, and both ways could be paid.
  if (books.length > 1 && untouched.some(({ refunds }) => refunds.some(({ isPending }) => isPending)))
    throw unavailable('SHOP', 'Medusa is still working on another refund of this order.');
  return [...unfinished, ...splitRefund({ amount: amount - bookedOf(books), currency }, untouched)];
}
