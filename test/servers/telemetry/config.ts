import { defineAgent, defineConfig, defineTool, toolLoop, z } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import { oneNodeAgent } from '../../support/one-node-agent.ts';

const greet = defineTool({
  name: 'greet',
  description: 'Greets someone.',
  input: z.object({ who: z.string() }),
  run: ({ who }) => `Hello, ${who}`,
});
const hang = defineTool({
  name: 'hang',
  description: 'Never answers, and ignores its signal.',
  input: z.object({}),
  timeoutMs: 20,
  retry: { attempts: 1 },
  run: () => new Promise(() => {}),
});
const refund = { agent: 'refund', input: { orderId: 'W1001', amount: 100 } };

export default defineConfig({
  agents: [
    ...afterSales({ shop: httpShop({ url: process.env.SHOP_URL! }) }),
    defineAgent({ name: 'greeter', graph: toolLoop({ system: 'You greet.', tools: [greet] }) }),
    oneNodeAgent('starter', (ctx) => ctx.startRun(refund)),
    oneNodeAgent('hanger', (ctx) => ctx.call(hang, {}), [hang]),
  ],
});
