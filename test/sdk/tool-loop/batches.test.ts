import { expect, test } from '@jest/globals';
import { defineTool, z, type Tool } from 'holdpoint';
import { batchesOf } from '../../../sdk/tool-loop/run-tool.ts';

const tool = (name: string, more = {}): Tool =>
  defineTool({ name, description: '', input: z.object({}), run: () => null, ...more });

test.each([
  ['only reads', {}, 1],
  ['has an effect', { effect: 'idempotent' }, 2],
  ['may need an approval', { approval: () => false }, 2],
  ['has a backup with an effect', { backup: tool('text', { effect: 'idempotent' }) }, 2],
])('a call shares a round with a read only if it reads too: its tool %s', (_what, more, rounds) => {
  const tools = new Map([tool('look'), tool('act', more)].map((each) => [each.name, each]));
  const calls = [...tools.keys()].map((name) => ({
    key: name,
    call: { id: name, type: 'function' as const, function: { name, arguments: '' } },
  }));
  expect(batchesOf(calls, tools)).toHaveLength(rounds);
});
