// An agent whose node code changes with each release, under one version. It reports each value that it was given.
import { randomUUID } from 'node:crypto';
import { type Context, defineAgent, defineTool, END, START, StateGraph, ToolError, z } from 'holdpoint';
import type { Shop } from 'holdpoint/agents';

const request = { orderId: z.string(), amount: z.int(), isWire: z.boolean(), isRepriced: z.boolean() };
const Payment = z.object({ orderId: z.string(), amount: z.int(), currency: z.string(), reason: z.string() });

/** Every value begins with its topic, so one that went to another request shows. */
type Given = [topic: string, value: unknown];

export function payoutAgents(shop: Shop, release: number) {
  const lookUp = defineTool({
    name: 'look_up',
    description: '',
    input: z.object({ topic: z.string() }),
    run: ({ topic }) => `${topic}: ${randomUUID()}`,
  });
  const gated = { description: '', input: Payment, approval: true, timeoutMs: 3000 };
  const pay = defineTool({
    ...gated,
    name: 'pay',
    effect: 'idempotent',
    retry: { maxBackoffMs: 2000 },
    async run(payment, ctx) {
      await shop.refund(payment, ctx);
    },
  });
  /** It has a new key each time, so the shop pays every request. */
  const wire = defineTool({
    ...gated,
    name: 'wire',
    effect: 'at-most-once',
    async run(payment, ctx) {
      await shop.refund(payment, { ...ctx, idempotencyKey: randomUUID() });
    },
  });

  /** Each release puts these above all the other calls, in place of those of the release before. */
  async function addedByRelease(ctx: Context): Promise<Given[]> {
    if (release === 0) return [];
    return [
      release % 2 === 1
        ? ['coupon', await ctx.once(() => `coupon: ${randomUUID()}`)]
        : ['voucher', await ctx.once(() => `voucher: ${randomUUID()}`)],
      [`rate ${release}`, await ctx.call(lookUp, { topic: `rate ${release}` })],
      [`consent ${release}`, await ctx.interrupt(`consent ${release}`)],
    ];
  }

  async function inEveryRelease(ctx: Context): Promise<Given[]> {
    const reference = await ctx.once(() => `reference: ${randomUUID()}`);
    const balance = await ctx.call(lookUp, { topic: 'balance' });
    // If either were worked out again, this would be a new question, and its topic would be answered twice.
    const account = await ctx.interrupt(`account: for ${reference} and ${balance}`);
    return Object.entries({ reference, balance, account });
  }

  const payout = new StateGraph({
    ...request,
    given: z.array(z.tuple([z.string(), z.unknown()])).default([]),
    outcome: z.enum(['paid', 'unpaid']).nullable().default(null),
  })
    .addNode('pay', async ({ orderId, amount, isWire, isRepriced }, ctx) => {
      const given = [...(await addedByRelease(ctx)), ...(await inEveryRelease(ctx))];
      const payment = { orderId, amount: isRepriced ? amount + release : amount, currency: 'USD', reason: '' };
      try {
        await ctx.call(isWire ? wire : pay, payment);
        return { given, outcome: 'paid' as const };
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        return { given, outcome: 'unpaid' as const };
      }
    })
    .addEdge(START, 'pay')
    .addEdge('pay', END)
    .compile();

  const delegate = new StateGraph({ ...request, childId: z.string().default('') })
    .addNode('start', async ({ orderId, amount, isWire, isRepriced }, ctx) => {
      await ctx.interrupt('delegation');
      const child = await ctx.startRun({ agent: 'payout', input: { orderId, amount, isWire, isRepriced } });
      return { childId: child.id };
    })
    .addEdge(START, 'start')
    .addEdge('start', END)
    .compile();

  return [
    defineAgent({ name: 'payout', graph: payout, tools: [lookUp, pay, wire] }),
    defineAgent({ name: 'delegate', graph: delegate }),
  ];
}
