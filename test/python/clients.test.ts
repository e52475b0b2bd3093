import { expect, test } from '@jest/globals';
import { defineTool, ToolError, z } from 'holdpoint';
import { payers, settings } from '../integration/langgraph/sdk-agents.ts';
import { personWith } from '../support/people.ts';
import { useStack } from '../support/stack.ts';
import { pytest } from './run-python.ts';

const paid: number[] = [];
const pay = defineTool({
  name: 'pay',
  description: 'Pay, in cents.',
  input: z.object({ amount: z.int() }),
  effect: 'at-most-once',
  money: ({ amount }) => ({ amount, currency: 'USD' }),
  approval: true,
  allowance: { each: { USD: 10 }, total: { USD: 1000 }, perMs: 3_600_000 },
  run({ amount }) {
    if (amount === 4) throw new ToolError('DECLINED', 'The bank said no.');
    paid.push(amount);
    return { receipt: `R-${amount}` };
  },
});
const stack = useStack({ ...settings, config: { ...settings.config, tools: [pay] } });

async function environment() {
  const { key } = await personWith(stack, 'client');
  return { HOLDPOINT_URL: stack.url, CLIENT_KEY: key, ADMIN_KEY: stack.key };
}

test("LangGraph's Python SDK runs, streams, resumes and reads", async () => {
  await pytest('test_langgraph_sdk.py', await environment());
  expect(payers).toHaveLength(1);
});

test("MCP's Python client pays through the gate, each sum as often as it meant to", async () => {
  await pytest('test_mcp.py', await environment());
  expect(paid).toEqual([5, 7, 7, 500]);
});
