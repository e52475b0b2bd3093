import { expect, test } from '@jest/globals';
import { defineAgent, defineProfile, forget, recall, remember, toolLoop, z } from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';
import { embedByTopic } from '../../support/embedding-server.ts';

const profile = defineProfile({ facts: { courier: z.enum(['SF Express', 'UPS']) }, ttlMs: 60_000 });
const graph = toolLoop({ tools: [remember, recall, forget, profile.read, profile.update] });

/** The model makes the call that the message spells out, and replies with what it was told. */
function assistant(embed?: typeof embedByTopic) {
  const model = scriptedModel(({ messages }) => {
    const { role, content } = messages.at(-1) as { role: string; content: string };
    return role === 'user' ? { calls: [JSON.parse(content)] } : content;
  });
  const kit = testKit(defineAgent({ name: 'assistant', graph }), { model, embed });
  const call = async (userId: string | undefined, name: string, args = {}) =>
    JSON.parse((await kit.run({ userId, message: JSON.stringify({ name, args }) })).reply ?? '');
  return { kit, call };
}

test.each([
  ['words', undefined, 'the cat'],
  ['meaning', embedByTopic, 'any pets?'],
])("a model keeps, finds by %s and forgets one user's notes", async (_, embed, query) => {
  const { call } = assistant(embed);
  const { id } = await call('ann', 'remember', { text: 'Has a cat.' });
  await call('ann', 'remember', { text: 'Ships by rail.' });
  expect(await call('ann', 'recall', { query, limit: 1 })).toMatchObject([{ id, text: 'Has a cat.' }]);
  expect(await call('bob', 'recall', { query })).toEqual([]);
  expect(await call('ann', 'forget', { id })).toEqual({ forgotten: true });
  expect(await call('ann', 'recall', { query })).not.toContainEqual(expect.objectContaining({ id }));
});

test('a run with no user finds nothing, and is told why it cannot write', async () => {
  const { call } = assistant();
  expect(await call(undefined, 'recall', { query: 'cat' })).toEqual([]);
  expect(await call(undefined, 'remember', { text: 'Has a cat.' })).toMatchObject({ error: { code: 'NO_USER' } });
});

test('a fact must fit its type, and lasts for its lifetime', async () => {
  const { kit, call } = assistant();
  for (const args of [{ set: { courier: 'Pigeon' } }, { set: { isAdmin: true } }, {}])
    expect(await call('ann', 'update_profile', args)).toMatchObject({ error: { code: 'INVALID_ARGUMENTS' } });
  await kit.run({
    userId: 'ann',
    message: JSON.stringify({ name: 'update_profile', args: { set: { courier: 'UPS' } } }),
  });
  expect(await call('ann', 'read_profile')).toEqual({ courier: 'UPS' });
  await kit.advance(60_001);
  expect(await call('ann', 'read_profile')).toEqual({});
});

test('a fact with a default is refused', () => {
  expect(() => defineProfile({ facts: { size: z.string().default('M') } })).toThrow('"size" has a default');
});
