import type { Stack } from '../support/stack.ts';

/** What a shop's customers and admin do before a test opens the dashboard. */
export function shopDesk(stack: Stack) {
  return {
    keyFor: async (name: string, role: string) => (await stack.post<{ key: string }>('/v1/keys', { name, role })).key,

    askRefund: async (message: string) => {
      const customer = { agent: 'after-sales', userId: 'demo' };
      let asked = await stack.run({ ...customer, message });
      // A sum that was paid before may be a repeat, so the agent asks.
      if (asked.output.outcome === 'clarifying')
        asked = await stack.run({ ...customer, threadId: asked.threadId, message: 'Yes' });
      const approval = await stack.pendingApproval(asked.output.refundRunId as string);
      return { ...approval, page: `/approvals/pending?id=${approval.id}` };
    },
  };
}
