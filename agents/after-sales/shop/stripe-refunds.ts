// Stripe's idempotency keys are not enough alone: a key may be forgotten after a day, and Stripe repeats a 500 even when
// the refund went through. So each refund also carries its key as metadata, and every send looks for that first.
import { ToolError } from 'holdpoint';
import type Stripe from 'stripe';
import { unavailable } from '../../json-api.ts';
import type { Order, Refund, Shop } from './shop.ts';
import { fromStripeAmount, toStripeAmount } from './stripe-units.ts';

export interface StripeRefundsOptions {
  /** Still serves the orders and the tickets. Its orders need a `paymentId`. */
  shop: Shop;
  secretKey: string;
  /** Set this if the shop's `refunded` already includes Stripe's refunds. Otherwise the two are added up. */
  shopCountsStripeRefunds?: boolean;
  /** Passed to the Stripe SDK, to reach a proxy or a mock. */
  connection?: Pick<Stripe.StripeConfig, 'host' | 'port' | 'protocol'>;
}

const KEY_FIELD = 'holdpoint_key';
/** The SDK takes no abort signal, and would wait 80 s. */
const REQUEST_TIMEOUT_MS = 10_000;

/** The same shop, with its refunds paid through Stripe. */
export function stripeRefunds({ shop, secretKey, shopCountsStripeRefunds, connection }: StripeRefundsOptions): Shop {
  let client: Promise<Stripe> | undefined;
  // The SDK is large, so only a process that calls Stripe loads it.
  const connect = (): Promise<Stripe> =>
    (client ??= import('stripe').then(
      (sdk) =>
        new sdk.Stripe(secretKey, {
          ...connection,
          maxNetworkRetries: 0,
          timeout: REQUEST_TIMEOUT_MS,
          telemetry: false,
        }),
    ));

  async function withStripeRefunds(order: Order): Promise<Order> {
    if (!order.paymentId) return order;
    const refunds = await listRefunds(await connect(), order.paymentId);
    const spent = refunds.reduce((sum, refund) => sum + (statusOf(refund) === 'failed' ? 0 : refund.amount), 0);
    const atStripe = fromStripeAmount(spent, order.currency);
    const refunded = shopCountsStripeRefunds ? Math.max(order.refunded, atStripe) : order.refunded + atStripe;
    return { ...order, refunded: Math.min(refunded, order.total) };
  }

  return {
    async getOrder(orderId, call) {
      const order = await shop.getOrder(orderId, call);
      return order && withStripeRefunds(order);
    },

    // The list only offers orders to choose from. What is paid is always worked out from `getOrder`.
    listOrders: (customerId, call) => shop.listOrders(customerId, call),

    async refund({ orderId, amount, currency }, call) {
      const paymentId = (await shop.getOrder(orderId, call))?.paymentId;
      if (!paymentId) {
        const problem = `Order ${orderId} has no paymentId, so Stripe cannot refund it.`;
        throw call.attempt === 1 ? new ToolError('NO_PAYMENT', problem) : unavailable('SHOP', problem);
      }
      const stripe = await connect();
      const earlier = (await listRefunds(stripe, paymentId)).find(
        ({ metadata }) => metadata?.[KEY_FIELD] === call.idempotencyKey,
      );
      if (earlier) return { id: earlier.id, status: statusOf(earlier) };

      await checkCurrency(stripe, paymentId, currency);
      const stripeAmount = toStripeAmount({ amount, currency });
      call.signal.throwIfAborted();
      const metadata = { [KEY_FIELD]: call.idempotencyKey, order_id: orderId };
      const refund = await stripe.refunds
        .create(
          { ...paymentOf(paymentId), amount: stripeAmount, reason: 'requested_by_customer', metadata },
          { idempotencyKey: call.idempotencyKey },
        )
        .catch((error: StripeError) => {
          throw isRefusal(error, call.attempt)
            ? new ToolError('SHOP_REFUSED', `Stripe refused: ${error.message}`)
            : unknown(error);
        });
      return { id: refund.id, status: statusOf(refund) };
    },

    openTicket: (request, call) => shop.openTicket(request, call),
  };
}

type StripeError = InstanceType<typeof Stripe.errors.StripeError>;

const isIntent = (paymentId: string): boolean => paymentId.startsWith('pi_');

const paymentOf = (paymentId: string): { payment_intent: string } | { charge: string } =>
  isIntent(paymentId) ? { payment_intent: paymentId } : { charge: paymentId };

async function listRefunds(stripe: Stripe, paymentId: string): Promise<Stripe.Refund[]> {
  const refunds: Stripe.Refund[] = [];
  try {
    for await (const refund of stripe.refunds.list({ ...paymentOf(paymentId), limit: 100 })) refunds.push(refund);
  } catch (error) {
    throw unknown(error as StripeError);
  }
  return refunds;
}

/** A refund has no currency of its own: Stripe reads the amount in the payment's. */
async function checkCurrency(stripe: Stripe, paymentId: string, currency: string): Promise<void> {
  const lookup = isIntent(paymentId) ? stripe.paymentIntents.retrieve(paymentId) : stripe.charges.retrieve(paymentId);
  const payment = await lookup.catch((error: StripeError) => {
    throw unknown(error);
  });
  const paidIn = payment.currency.toUpperCase();
  if (paidIn !== currency)
    throw new ToolError('WRONG_CURRENCY', `Payment ${paymentId} is in ${paidIn}, not ${currency}.`);
}

function statusOf({ status }: Stripe.Refund): Refund['status'] {
  if (status === 'succeeded') return 'succeeded';
  return status === 'failed' || status === 'canceled' ? 'failed' : 'pending';
}

function isRefusal({ type }: StripeError, attempt: number): boolean {
  if (type === 'StripeInvalidRequestError' || type === 'StripeCardError') return true;
  return attempt === 1 && (type === 'StripeAuthenticationError' || type === 'StripePermissionError');
}

const unknown = (error: StripeError): ToolError =>
  unavailable('SHOP', `Stripe failed: ${error.message}`, error.headers?.['retry-after']);
