import { defineAgent, defineTool, END, START, StateGraph, ToolError, z } from 'holdpoint';

// The first command that `holdpoint start` prints is made from these examples.
const payment = {
  invoice: z.string().meta({ examples: ['A1'] }),
  amount: z
    .int()
    .positive()
    .meta({ examples: [500] }),
};

const pay = defineTool({
  name: 'pay',
  description: 'Pay an invoice. `amount` is in cents.',
  input: z.object(payment),
  effect: 'idempotent',
  // No call runs until a person has approved it. From $500, it takes two.
  approval: ({ amount }) => ({ approvers: amount < 50_000 ? 1 : 2 }),
  // Call your bank here, and give it the key: it is the same on every attempt.
  run: async ({ invoice }, ctx) => `receipt-${invoice}-${ctx.idempotencyKey}`,
});

const graph = new StateGraph({
  ...payment,
  outcome: z.enum(['paid', 'rejected']).optional(),
  receipt: z.string().optional(),
})
  .addNode('pay', async ({ invoice, amount }, ctx) => {
    try {
      // The run waits here, for a minute or a month, and through any restart.
      return { outcome: 'paid', receipt: await ctx.call(pay, { invoice, amount }) };
    } catch (error) {
      if (error instanceof ToolError && error.code === 'APPROVAL_REJECTED') return { outcome: 'rejected' };
      throw error;
    }
  })
  .addEdge(START, 'pay')
  .addEdge('pay', END)
  .compile();

export const payer = defineAgent({
  name: 'payer',
  description: 'Pays an invoice once a person agrees.',
  graph,
  tools: [pay],
  input: ['invoice', 'amount'],
});
