import { randomUUID } from 'node:crypto';
import { defineAgent, defineTool, END, messages, START, StateGraph, z, type ApprovalPolicy } from 'holdpoint';
import type { DeliveryView, WebhookView } from '../../../api/types.ts';
import type { Client } from '../../support/client.ts';
import { lineAgent } from '../../support/small-agents.ts';
import { until } from '../../support/until.ts';

const POLICIES: Record<string, ApprovalPolicy<unknown>> = {
  one: { editable: true },
  two: { approvers: 2, editable: true },
  finance: { groups: ['finance'] },
  reminds: { remindMs: 3_600_000 },
};
const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({ policy: z.string(), note: z.string(), amount: z.int() }),
  money: ({ amount }) => ({ amount, currency: 'USD' }),
  describe: ({ note }) => `Pay for ${note}`,
  translations: { zh: { pay: '付款', 'Pay for {note}': '支付{note}' } },
  approval: ({ policy }) => POLICIES[policy] ?? true,
  run: () => 'paid',
});
const wire = defineTool({
  name: 'wire',
  description: '',
  input: z.object({ note: z.string() }),
  effect: 'at-most-once',
  run: () => Promise.reject(new Error('The line went dead.')),
});

/** Its first message asks for a payment, and it only listens to the rest. The agent that pays holds messages too. */
const chat = defineAgent({
  name: 'chat',
  graph: new StateGraph({ messages: messages(), paying: z.string().default('') })
    .addNode('hear', async ({ paying }, ctx) => {
      const key = JSON.stringify({ policy: 'one', note: ctx.threadId, amount: 1234 });
      return { paying: paying || (await ctx.startRun({ agent: 'pays', input: { key } })).id };
    })
    .addEdge(START, 'hear')
    .addEdge('hear', END)
    .compile(),
});

export const config = {
  agents: [
    chat,
    lineAgent('pays', { pay: ({ key }, ctx) => ctx.call(pay, JSON.parse(key)).then(() => {}) }, { tools: [pay] }),
    lineAgent('wires', { wire: ({ key }, ctx) => ctx.call(wire, { note: key }).then(() => {}) }, { tools: [wire] }),
    lineAgent('gives-up', { ask: ({ key }, ctx) => ctx.handOff({ reason: 'stuck', summary: key }).then(() => {}) }),
  ],
};

/** Asks for a payment of $12.34. Its note tells it from the others. */
export async function askToPay(client: Client, policy: string, note: string = randomUUID()) {
  const { id } = await client.submit({ agent: 'pays', input: { key: JSON.stringify({ policy, note, amount: 1234 }) } });
  return { ...(await client.pendingApproval(id)), note };
}

export async function deliveriesOf(admin: Client, url: string, runId: string) {
  const { id } = (await admin.list<WebhookView>('/v1/webhooks')).find((webhook) => webhook.url === url)!;
  return (await admin.list<DeliveryView>(`/v1/webhooks/${id}/deliveries`)).filter(
    ({ event }) => event.data.runId === runId,
  );
}

/** Waits until this many of the run's deliveries have succeeded. */
export function delivered(admin: Client, url: string, runId: string, count: number) {
  return until(async () => {
    const done = (await deliveriesOf(admin, url, runId)).filter(({ status }) => status === 'succeeded');
    return done.length >= count && done;
  });
}
