import { expect, test } from '@jest/globals';
import { defineConfig, defineTool, z } from 'holdpoint';
import { oneNodeAgent } from '../support/one-node-agent.ts';
import { useStack } from '../support/stack.ts';

const echo = defineTool({
  name: 'echo',
  description: 'Says which trace it is in.',
  input: z.object({}),
  run: (_args, { traceparent }) => traceparent,
});
const stack = useStack({
  config: defineConfig({ agents: [oneNodeAgent('echo', (ctx) => ctx.call(echo, {}), [echo])] }),
});

test("with no exporter, a tool gets the caller's traceparent as it came", async () => {
  const traceparent = '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-00';
  expect((await stack.run({ agent: 'echo' }, { traceparent })).output.result).toBe(traceparent);
});

test("with no exporter and no caller's trace, a tool gets the run's own", async () => {
  const { output, traceId } = await stack.run({ agent: 'echo' });
  expect(output.result).toMatch(new RegExp(`^00-${traceId}-[\\da-f]{16}-01$`));
});
