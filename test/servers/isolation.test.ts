import { afterAll, expect, test } from '@jest/globals';
import { defineAgent, toolLoop } from 'holdpoint';
import type { ListedRun, RunView } from '../../api/types.ts';
import { startModelServer } from '../support/model-server.ts';
import { endUser, JWT_SECRET, personWith } from '../support/people.ts';
import { times } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';

const model = await startModelServer(({ messages }) => JSON.stringify(messages.filter(({ role }) => role === 'user')));
afterAll(() => model.close());
const stack = useStack({
  env: { ...model.env, HOLDPOINT_JWT_SECRET: JWT_SECRET },
  config: { agents: [defineAgent({ name: 'chat', graph: toolLoop({}), endUsers: true })] },
});

test('500 conversations at once, of 50 users in 2 tenants who share names and keys, show no text of one in another', async () => {
  const tenants = ['east', 'west'];
  await times(500, async (index) => {
    const [tenant, userId, threadKey] = [
      tenants[index % 2]!,
      `user-${(index >> 1) % 25}`,
      `chat-${Math.floor(index / 50)}`,
    ];
    const user = await endUser(stack, userId, tenant);
    const texts = [1, 2].map((turn) => `<${tenant} ${userId} ${threadKey} ${turn}>`);
    let run!: RunView;
    for (const [turn, message] of texts.entries()) {
      run = await user.post(
        '/v1/runs?wait=120',
        { agent: 'chat', threadKey, message },
        { 'idempotency-key': `${threadKey} ${turn}` },
      );
      while (run.finishedAt === null) run = await user.rest(run.id);
    }
    // The model repeats all that it was sent.
    expect(run.reply?.match(/<.*?>/g)).toEqual(texts);
    expect(new Set(JSON.stringify(await user.thread(run.threadId)).match(/<.*?>/g))).toEqual(new Set(texts));
  });
  const viewer = await personWith(stack, 'viewer', 'viewer', 'east');
  const seen = await viewer.list<ListedRun>('/v1/runs');
  expect(seen).toHaveLength(500);
  expect(JSON.stringify(seen)).not.toContain('west');
}, 300_000);
