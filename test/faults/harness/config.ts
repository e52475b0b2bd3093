// The bundled agents, with their waits cut down to the harness's short lease.
import { defineConfig } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import '../rig/trap.ts';

export default defineConfig({
  agents: afterSales({
    shop: httpShop({ url: process.env.SHOP_URL ?? '' }),
    approval: ({ reason }) => (reason === 'ignore' ? { expiresMs: 1000 } : {}),
    guards: { timeoutMs: 3000, retry: { maxBackoffMs: 2000 }, breaker: { failures: 5, cooldownMs: 1000 } },
  }),
});
