import { expect, test } from '@jest/globals';
import { createClient } from 'holdpoint/client';
import { followThread, type Heard } from '../../support/events.ts';
import { endUser, JWT_SECRET } from '../../support/people.ts';
import { lineAgent } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';

const call = { id: 'c', function: { name: 'secret', arguments: '{}' } };
const agent = lineAgent(
  'chat',
  {
    async answer({ messages }, ctx) {
      const said = messages.at(-1)?.content;
      if (said === 'Staff!') await ctx.handOff({ reason: 'asked', summary: 'They asked.' });
      if (said === 'Reword') return { messages: [{ ...messages.at(-2)!, content: 'Reworded' }] };
      const work = [
        { role: 'assistant' as const, tool_calls: [call] },
        { role: 'tool' as const, tool_call_id: 'c', content: 'Secret' },
      ];
      return { messages: [...(said === 'Work' ? work : []), { role: 'assistant', content: `Re: ${said as string}` }] };
    },
  },
  { endUsers: true },
);
const stack = useStack({ config: { agents: [agent] }, env: { HOLDPOINT_JWT_SECRET: JWT_SECRET } });

const say = (userId: string, message: string) => stack.run({ agent: 'chat', userId, threadKey: 'k', message });
const contents = (heard: Heard[]) => heard.filter(({ event }) => event === 'message').map(({ data }) => data.content);

test("sends old and new messages and staff's replies, and an end user nothing of tools", async () => {
  const { threadId } = await say('ann', 'Work');
  const [own, staff] = [await followThread(await endUser(stack, 'ann'), threadId), await followThread(stack, threadId)];
  const { handoffId } = await say('ann', 'Staff!');
  await stack.post(`/v1/handoffs/${handoffId}/replies`, { message: 'Here I am.' });
  await Promise.all([own.hears('message', 5), staff.hears('message', 7)]);
  expect(contents(own.heard)).toEqual(['Work', 'Re: Work', 'Staff!', 'Re: Staff!', 'Here I am.']);
  expect(contents(staff.heard).slice(0, 4)).toEqual(['Work', null, 'Secret', 'Re: Work']);

  await stack.send('DELETE', `/v1/threads/${threadId}`);
  expect(await Promise.all([own.over, staff.over])).toEqual([true, true]);
});

test('goes on after any event, with each later message once', async () => {
  const { threadId } = await say('bob', 'Work');
  const first = await followThread(stack, threadId);
  await first.hears('message', 4);
  await say('bob', 'Two');
  await first.hears('message', 6);
  first.close();
  await say('bob', 'Three');

  const all = [...contents(first.heard), 'Three', 'Re: Three'];
  for (const [index, { id }] of first.of('message').entries()) {
    const again = await followThread(stack, threadId, { 'last-event-id': id });
    await again.hears('message', all.length - index - 1);
    again.close();
    expect(contents(again.heard)).toEqual(all.slice(index + 1));
  }
});

test('starts again from a place that it does not have, and refuses one that is no place', async () => {
  const { threadId } = await say('cy', 'One');
  const ahead = await followThread(stack, threadId, { 'last-event-id': '90.99.1' });
  await ahead.hears('message', 2);
  ahead.close();
  expect(contents(ahead.heard)).toEqual(['One', 'Re: One']);
  await expect(followThread(stack, threadId, { 'last-event-id': 'x' })).rejects.toThrow('400');
});

test('the client is given a replaced message again, under its id', async () => {
  const { threadId } = await say('di', 'One');
  const heard: object[] = [];
  for await (const { data } of createClient(stack).threads.stream(threadId)) {
    if (heard.push(data) === 2) await say('di', 'Reword');
    if (heard.length === 4) break;
  }
  expect(heard.slice(2)).toContainEqual({ ...heard[1], content: 'Reworded' });
});
