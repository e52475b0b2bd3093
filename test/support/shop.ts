import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Order, Refund, RefundRequest, TicketRequest } from 'holdpoint/agents';

const DAY_MS = 86_400_000;

export const daysAgo = (days: number) => new Date(Date.now() - days * DAY_MS).toISOString();

/** Ada's kettle for $100.00, delivered five days ago. */
export function anOrder(changes: Partial<Order> = {}): Order {
  const total = changes.total ?? 10_000;
  return {
    id: 'W1001',
    customerId: 'ada',
    status: 'delivered',
    currency: 'USD',
    total,
    refunded: 0,
    deliveredAt: (changes.status ?? 'delivered') === 'delivered' ? daysAgo(5) : null,
    items: [{ name: 'Kettle', price: total }],
    ...changes,
  };
}

/** Refundable orders W100000, W100001 and so on, each of its own customer. */
export const manyOrders = (count: number) =>
  Array.from({ length: count }, (_, index) =>
    anOrder({ id: `W${100_000 + index}`, customerId: `customer-${index}`, total: 1000 + (index % 400) * 25 }),
  );

export interface ShopRequest {
  /** Such as "GET /orders" or "POST /refunds". */
  route: string;
  path: string;
  headers: IncomingMessage['headers'];
  body: string;
}

export interface ShopAnswer {
  status: number;
  /** A string is sent as it is, and anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
}

/** Return an answer to send that instead, "drop" to cut the connection, or a pending promise to hang. */
export type ShopHook = (request: ShopRequest) => ShopAnswer | 'drop' | void | Promise<ShopAnswer | 'drop' | void>;

export interface ShopHooks {
  /** Runs before any request is carried out. */
  before?: ShopHook;
  /** Runs when money has just moved, before the answer is sent. Its key is "in flight" meanwhile. */
  afterRefund?: ShopHook;
}

export type TestShop = Awaited<ReturnType<typeof startShop>>;

/** A loopback order system. It pays whatever it is asked, so that a wrong or repeated refund shows in `ledger`. */
export async function startShop({ orders = [anOrder()], hooks = {} }: { orders?: Order[]; hooks?: ShopHooks } = {}) {
  const byId = new Map(orders.map((order) => [order.id, order]));
  const ledger = {
    refunds: [] as (RefundRequest & { key: string })[],
    tickets: [] as (TicketRequest & { key: string })[],
  };
  const statuses = new Map<string, Refund['status']>();
  const settings = { slowRefunds: false };
  const requests: ShopRequest[] = [];
  const writes = new Map<string, { body: string; answer: ShopAnswer; inFlight: boolean }>();

  function pay(refund: RefundRequest & { key: string }): ShopAnswer {
    const order = byId.get(refund.orderId);
    if (!order) return { status: 404, body: { error: 'Unknown order.' } };
    order.refunded += refund.amount;
    const id = `refund-${ledger.refunds.push(refund)}`;
    statuses.set(id, settings.slowRefunds ? 'pending' : 'succeeded');
    return { status: 201, body: { id, status: statuses.get(id) } };
  }

  function settle(id: string, status: Refund['status']): void {
    const { orderId, amount } = ledger.refunds[[...statuses.keys()].indexOf(id)]!;
    statuses.set(id, status);
    if (status === 'failed') byId.get(orderId)!.refunded -= amount;
  }

  async function write(request: ShopRequest) {
    const key = request.headers['idempotency-key'];
    if (typeof key !== 'string') return { status: 400, body: { error: 'No Idempotency-Key.' } };
    const earlier = writes.get(key);
    if (earlier && earlier.body !== request.body) return { status: 422 };
    if (earlier) return earlier.inFlight ? { status: 409 } : earlier.answer;

    const entry = { ...JSON.parse(request.body), key };
    const isRefund = request.route === 'POST /refunds';
    const answer = isRefund ? pay(entry) : { status: 201, body: { id: `ticket-${ledger.tickets.push(entry)}` } };
    const record = { body: request.body, answer, inFlight: isRefund };
    writes.set(key, record);
    const instead = isRefund ? await hooks.afterRefund?.(request) : undefined;
    record.inFlight = false;
    return instead ?? answer;
  }

  async function serve(request: ShopRequest): Promise<ShopAnswer | 'drop'> {
    const id = decodeURIComponent(request.path.split('/')[2] ?? '');
    if (request.route === 'POST /refunds' || request.route === 'POST /tickets') return write(request);
    if (request.route === 'GET /orders' && byId.has(id)) return { status: 200, body: byId.get(id) };
    if (request.route === 'GET /refunds' && statuses.has(id))
      return { status: 200, body: { id, status: statuses.get(id) } };
    if (request.route !== 'GET /customers') return { status: 404 };
    return { status: 200, body: { data: [...byId.values()].filter((order) => order.customerId === id) } };
  }

  const server = createServer((incoming, response) => {
    const respond = async () => {
      const { method, url: path = '', headers } = incoming;
      const request = { route: `${method} /${path.split('/')[1]}`, path, headers, body: await text(incoming) };
      requests.push(request);
      const answer = (await hooks.before?.(request)) ?? (await serve(request));
      if (answer === 'drop') return void response.destroy();
      response.writeHead(answer.status, { 'content-type': 'application/json', ...answer.headers });
      response.end(typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body ?? {}));
    };
    respond().catch(() => response.destroy());
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  return {
    url: `http://127.0.0.1:${port}`,
    /** The shop's own records: change one, or add one, and the next request sees it. */
    orders: byId,
    ledger,
    requests,
    /** Set or delete a hook at any time. */
    hooks,
    /** With `slowRefunds`, a refund is pending until `settle` ends it. */
    settings,
    settle,
    /** Refuses connections until `resume`. Safe to call twice. */
    stop: () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections()),
    /** Comes back on the same port, with its ledger and its keys. */
    resume: () => once(server.listen(port, '127.0.0.1'), 'listening'),
  };
}
