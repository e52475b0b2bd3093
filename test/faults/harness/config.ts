// The bundled agents, with their waits cut down to the harness's short lease, and the agents that deploys change.
import { defineConfig } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import '../rig/trap.ts';
import { TWO_APPROVERS_FROM } from './cases.ts';
import { payoutAgents } from './payout.ts';
import { returnAgents } from './returns/agents.ts';

const shop = httpShop({ url: process.env.SHOP_URL ?? '' });

export default defineConfig({
  agents: [
    ...afterSales({
      shop,
      twoApproversFrom: { USD: TWO_APPROVERS_FROM },
      approval: ({ reason }) => (reason === 'ignore' ? { expiresMs: 1000 } : {}),
      guards: { timeoutMs: 3000, retry: { maxBackoffMs: 2000 }, breaker: { failures: 5, cooldownMs: 1000 } },
    }),
    ...payoutAgents(shop, Number(process.env.RELEASE ?? 0)),
    ...returnAgents(process.env.BANK_URL ?? ''),
  ],
});
