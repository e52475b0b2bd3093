// Stripe's idempotency keys are not enough alone: a key may be forgotten after a day, and Stripe repeats a 500 even when
// the refund went through. So each refund also carries its key as metadata, and every send looks for that first.
import { ToolError } from 'holdpoint';
import type Stripe from 'stripe';
import { needsPerson, unavailable } from '../../json-api.ts';
import { doubtingResends, misconfigured } from './faults.ts';
import type { Order, Refund, RefundRequest, Shop, ShopWrite } from './shop.ts';
import { fromStripeAmount, toStripeAmount } from './stripe-units.ts';

export interface StripeRefundsOptions {
  /** Still serves the orders and the tickets. Its orders need a `paymentId`. */
  shop: Shop;
  secretKey: string;
  /** Whether the shop's `refunded` already includes Stripe's refunds. The figures cannot tell, so there is no default. */
  shopCountsStripeRefunds: boolean;
  /** Passed to the Stripe SDK, to reach a proxy or a mock. */
  connection?: Pick<Stripe.StripeConfig, 'host' | 'port' | 'protocol'>;
}

const KEY_FIELD = 'holdpoint_key';
/** The SDK takes no abort signal, and would wait 80 s. */
const REQUEST_TIMEOUT_MS = 10_000;
/** A bank can take 30 days to send a refund back: see https://docs.stripe.com/refunds#failed-refunds. */
const MAY_FAIL_FOR_MS = 30 * 86_400_000;
/** To a read: a wrong key, or a payment of another account or mode. */
const PERMANENT = [400, 401, 403, 404];

/** The same shop, with its refunds paid through Stripe. */
export function stripeRefunds({ shop, secretKey, shopCountsStripeRefunds, connection }: StripeRefundsOptions): Shop {
  if (typeof shopCountsStripeRefunds !== 'boolean') {
    throw new TypeError(
      'stripeRefunds needs shopCountsStripeRefunds: true if the "refunded" of an order includes refunds made at Stripe, and false if it does not.',
    );
  }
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

  /** The refund that an earlier attempt made, or else what to send. */
  async function prepare(
    { orderId, amount, currency }: RefundRequest,
    call: ShopWrite,
  ): Promise<Refund | Stripe.RefundCreateParams> {
    const paymentId = (await shop.getOrder(orderId, call))?.paymentId;
    if (!paymentId) throw new ToolError('NO_PAYMENT', `Order ${orderId} has no paymentId, so Stripe cannot refund it.`);
    const stripe = await connect();
    const earlier = (await listRefunds(stripe, paymentId)).find(
      ({ metadata }) => metadata?.[KEY_FIELD] === call.idempotencyKey,
    );
    if (earlier) return refundOf(earlier);

    await checkCurrency(stripe, paymentId, currency);
    return {
      ...paymentOf(paymentId),
      amount: toStripeAmount({ amount, currency }),
      reason: 'requested_by_customer',
      metadata: { [KEY_FIELD]: call.idempotencyKey, order_id: orderId },
    };
  }

  return {
    async getOrder(orderId, call) {
      const order = await shop.getOrder(orderId, call);
      return order && withStripeRefunds(order);
    },

    // The list only offers orders to choose from. What is paid is always worked out from `getOrder`.
    listOrders: (customerId, call) => shop.listOrders(customerId, call),

    async refund(request, call) {
      const prepared = await doubtingResends(call, () => prepare(request, call));
      if ('status' in prepared) return prepared;
      call.signal.throwIfAborted();
      const refund = await (
        await connect()
      ).refunds
        .create(prepared, { idempotencyKey: call.idempotencyKey })
        .catch((error: StripeError) => {
          throw faultOfCreate(error, call.attempt);
        });
      return refundOf(refund);
    },

    getRefund: async (refundId) => refundOf(await (await connect()).refunds.retrieve(refundId).catch(failRead)),
    refundsMayFailForMs: MAY_FAIL_FOR_MS,

    ...(shop.openTicket && { openTicket: shop.openTicket.bind(shop) }),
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
    failRead(error as StripeError);
  }
  return refunds;
}

/** A refund has no currency of its own: Stripe reads the amount in the payment's. */
async function checkCurrency(stripe: Stripe, paymentId: string, currency: string): Promise<void> {
  const lookup = isIntent(paymentId) ? stripe.paymentIntents.retrieve(paymentId) : stripe.charges.retrieve(paymentId);
  const payment = await lookup.catch(failRead);
  const paidIn = payment.currency.toUpperCase();
  if (paidIn !== currency)
    throw new ToolError('WRONG_CURRENCY', `Payment ${paymentId} is in ${paidIn}, not ${currency}.`);
}

function statusOf({ status }: Stripe.Refund): Refund['status'] {
  if (status === 'succeeded') return 'succeeded';
  return status === 'failed' || status === 'canceled' ? 'failed' : 'pending';
}

const refundOf = (refund: Stripe.Refund): Refund => ({ id: refund.id, status: statusOf(refund) });

function failRead(error: StripeError): never {
  if (!PERMANENT.includes(error.statusCode ?? 0) || error.type === 'StripeRateLimitError') throw unknown(error);
  throw denied(error);
}

function faultOfCreate(error: StripeError, attempt: number): ToolError {
  if (error.type === 'StripeInvalidRequestError' || error.type === 'StripeCardError')
    return new ToolError('SHOP_REFUSED', `Stripe refused: ${error.message}`);
  if (error.type !== 'StripeAuthenticationError' && error.type !== 'StripePermissionError') return unknown(error);
  return attempt === 1 ? denied(error) : needsPerson('SHOP', denied(error).message);
}

const denied = ({ statusCode, message }: StripeError): ToolError =>
  misconfigured(
    `Stripe answered ${statusCode}: ${message}`,
    'Check the secret key, and that the payment belongs to its account and mode.',
  );

const unknown = (error: StripeError): ToolError =>
  unavailable('SHOP', `Stripe failed: ${error.message}`, error.headers?.['retry-after']);
