import { isDeepStrictEqual } from 'node:util';
import express, { type ErrorRequestHandler, type Request, type Router } from 'express';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { type Order, RefundRequest, TicketRequest } from '../../../agents/after-sales/shop/shop.ts';
import { withoutWords, type DemoStore } from '../store.ts';
import { demoOrders } from './orders.ts';

export { DEMO_REQUEST } from './orders.ts';

const Entry = z.object({ id: z.string(), request: z.unknown() });
const RefundEntry = Entry.extend({ request: RefundRequest.omit({ reason: true }) });

class ShopError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Serves the same HTTP API as a real order system, over a few made-up orders. */
export function demoShop(store: DemoStore): Router {
  async function currentOrders(): Promise<Order[]> {
    const refunds = (await store.entries()).flatMap((entry) => RefundEntry.safeParse(entry).data?.request ?? []);
    return demoOrders().map((order) => ({
      ...order,
      refunded: refunds.reduce((sum, { orderId, amount }) => sum + (orderId === order.id ? amount : 0), order.refunded),
    }));
  }

  async function recordOnce(http: Request, sent: RefundRequest | TicketRequest): Promise<string> {
    const request = withoutWords(sent);
    const key = http.get('idempotency-key');
    if (!key) throw new ShopError(400, 'Send an Idempotency-Key header.');
    const first = Entry.parse(await store.record(`${http.path} ${key}`, { id: uuid(), request }));
    if (!isDeepStrictEqual(first.request, request))
      throw new ShopError(422, 'This key was first sent with another body.');
    return first.id;
  }

  return express
    .Router()
    .use(express.json())
    .get('/orders/:id', async (request, response) => {
      response.json(find(await currentOrders(), request.params.id));
    })
    .get('/customers/:id/orders', async (request, response) => {
      response.json({ data: (await currentOrders()).filter(({ customerId }) => customerId === request.params.id) });
    })
    .post('/refunds', async (request, response) => {
      const refund = bodyOf(request, RefundRequest);
      find(demoOrders(), refund.orderId);
      response.status(201).json({ id: await recordOnce(request, refund), status: 'succeeded' });
    })
    .get('/refunds/:id', async ({ params: { id } }, response) => {
      if (!(await store.entries()).some((entry) => RefundEntry.safeParse(entry).data?.id === id))
        throw new ShopError(404, 'There is no such refund.');
      response.json({ id, status: 'succeeded' });
    })
    .post('/tickets', async (request, response) => {
      response.status(201).json({ id: await recordOnce(request, bodyOf(request, TicketRequest)) });
    })
    .use(answerWithError);
}

function find(orders: Order[], id: string): Order {
  const order = orders.find((each) => each.id === id);
  if (!order) throw new ShopError(404, 'There is no such order.');
  return order;
}

function bodyOf<T>(request: Request, schema: z.ZodType<T>): T {
  const body = schema.safeParse(request.body);
  if (!body.success) throw new ShopError(400, z.prettifyError(body.error));
  return body.data;
}

const answerWithError: ErrorRequestHandler = (error: Error & { status?: number }, _request, response, _next) => {
  response.status(error.status ?? 500).json({ error: error.message });
};
