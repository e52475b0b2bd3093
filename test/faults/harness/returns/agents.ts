// A return takes a deposit and a fee, waits for its parcel, and then for a child run that credits the customer.
import { defineAgent, defineTool, END, START, StateGraph, z, type ToolContext } from 'holdpoint';

/** Of one group of returns: three small credits fit, and a fourth does not. */
export const ALLOWANCE = { each: { USD: 100 }, total: { USD: 350 }, perMs: 86_400_000 };

export const RETURN_AGENTS = ['return', 'credit'];

const booking = { orderId: z.string(), group: z.string(), amount: z.int() };
const input = z.object(booking);
type Booking = z.output<typeof input>;

export function returnAgents(bankUrl: string) {
  const atBank = (tool: string) => ({
    name: tool,
    description: '',
    input,
    effect: 'idempotent' as const,
    money: ({ amount }: Booking) => ({ amount, currency: 'USD' }),
    timeoutMs: 3000,
    retry: { maxBackoffMs: 2000 },
    async run({ orderId, amount }: Booking, { idempotencyKey: key, signal }: ToolContext) {
      await fetch(bankUrl, { method: 'POST', body: JSON.stringify({ key, tool, orderId, amount }), signal });
    },
  });
  const release = defineTool(atBank('release'));
  const hold = defineTool({ ...atBank('hold'), undo: { tool: release, args: (held) => held } });
  const credit = defineTool({
    ...atBank('credit'),
    approval: true,
    allowance: { ...ALLOWANCE, key: ({ group }) => group },
  });

  const credits = new StateGraph(booking)
    .addNode('credit', (state, ctx) => ctx.call(credit, state).then(() => {}))
    .addEdge(START, 'credit')
    .addEdge('credit', END)
    .compile();

  const returns = new StateGraph({ ...booking, heard: z.array(z.unknown()).default([]), child: z.string().default('') })
    .addNode('deposit', (state, ctx) => ctx.call(hold, { ...state, amount: 1 }).then(() => {}))
    .addNode('receive', async (state, ctx) => {
      await ctx.call(hold, { ...state, amount: 2 });
      const parcel = await ctx.waitForEvent('parcel', { key: state.orderId });
      if (parcel === 'damaged') throw new Error('The parcel is damaged.');
      return { heard: [parcel, (await ctx.waitForEvent('parcel', { key: state.orderId, timeoutMs: 50 })) ?? null] };
    })
    .addNode('pay', async ({ orderId, group, amount }, ctx) => {
      const { id } = await ctx.startRun({ agent: 'credit', input: { orderId, group, amount } });
      return { child: (await ctx.waitForRun(id)).status };
    })
    .addEdge(START, 'deposit')
    .addEdge('deposit', 'receive')
    .addEdge('receive', 'pay')
    .addEdge('pay', END)
    .compile();

  return [
    defineAgent({ name: 'return', graph: returns, tools: [hold] }),
    defineAgent({ name: 'credit', graph: credits, tools: [credit] }),
  ];
}
