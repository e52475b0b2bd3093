/** Where the PostgreSQL under test lacks pgvector, this shows the fall back to text search instead of search by meaning. */
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { defineAgent, defineProfile, forget, recall, remember, toolLoop, z, type Tool } from 'holdpoint';
import type { MemoryView, RecallMode } from '../../../api/types.ts';
import { expiryChore } from '../../../worker/maintenance/drop-expired.ts';
import type { Client } from '../../support/client.ts';
import { startEmbeddingServer } from '../../support/embedding-server.ts';
import { startModelServer } from '../../support/model-server.ts';
import { oneNodeAgent } from '../../support/one-node-agent.ts';
import { endUser, JWT_SECRET, personWith } from '../../support/people.ts';
import { useStack } from '../../support/stack.ts';
import { isOnServers } from '../../support/storage.ts';

const [embeddings, model] = [await startEmbeddingServer(), await startModelServer(() => 'On its way.')];
afterAll(() => Promise.all([embeddings.close(), model.close()]));
afterEach(() => void (embeddings.isDown = false));

const profile = defineProfile({
  facts: { courier: z.string(), address: z.object({ city: z.string() }) },
  approval: ({ set }) => set.address !== undefined,
});
const tools: Tool[] = [remember, recall, forget, profile.read, profile.update];
const agents = [
  ...tools.map((tool) => oneNodeAgent(tool.name, (ctx, given) => ctx.call(tool, given), [tool])),
  defineAgent({ name: 'desk', graph: toolLoop({ cache: { ttlMs: 3_600_000, semantic: true, shared: true } }) }),
];
const stack = useStack({
  config: { agents, embeddings: { model: 'topics', baseUrl: embeddings.url, price: { input: 1_000_000 } } },
  env: { ...model.env, HOLDPOINT_JWT_SECRET: JWT_SECRET },
});

let hasVectors: boolean;
let foreigner: Client;
beforeAll(async () => {
  const found = await stack.runtime.db.$queryRaw<[]>`SELECT 1 FROM pg_available_extensions WHERE name = 'vector'`;
  hasVectors = !isOnServers || found.length > 0;
  foreigner = await personWith(stack, 'admin', 'admin', 'other');
});

const run = ({ name }: Tool, userId: string, given: unknown, client: Client = stack) =>
  client.run({ agent: name, userId, input: { given } });
const call = async <Result>(...args: Parameters<typeof run>) => (await run(...args)).output.result as Result;
const keep = async (userId: string, text: string, client?: Client) =>
  (await call<{ id: string }>(remember, userId, { text }, client)).id;
async function search(userId: string, query: string) {
  const { search, notes } = await call<{ search: string; notes: { text: string }[] }>(recall, userId, { query });
  return [search, ...notes.map(({ text }) => text)];
}
const listed = (userId: string) => stack.list<MemoryView>(`/v1/memories?userId=${userId}`);

test('says how it searches, by route and in the log', async () => {
  expect(await stack.get<RecallMode>('/v1/recall-mode')).toEqual(
    hasVectors
      ? { search: 'vector', model: 'topics', reason: null }
      : { search: 'text', model: null, reason: 'no_pgvector' },
  );
  expect(JSON.stringify(stack.logs)).toMatch(hasVectors ? /Recall searches by meaning/ : /text search.*pgvector/);
});

test('finds by meaning a note that shares no word with the query, and charges the run for it', async () => {
  const kept = await run(remember, 'ann', { text: 'Has a kitten.' });
  await keep('ann', 'Ships by rail.');
  expect(await search('ann', '我的猫')).toEqual(hasVectors ? ['vector', 'Has a kitten.', 'Ships by rail.'] : ['text']);
  expect(kept.usage.costUsd).toBe(hasVectors ? 1 : 0);
});

test('searches by text while the embedding model is down, and by meaning again afterwards', async () => {
  embeddings.isDown = true;
  const notes = [
    'Prefers morning deliveries.',
    '只用顺丰快递发货',
    '家里有一只猫',
    'Uses iPhone15 \0 and "100%_\\" \ud800',
  ];
  for (const text of notes) await keep('bea', text);
  const queries = ['which delivery is preferred?', '他用什么快递？', '我的猫叫什么', "ＩＰＨＯＮＥ１５ & !(' \0"];
  for (const [at, query] of queries.entries()) expect(await search('bea', query)).toEqual(['text', notes[at]]);
  expect((await listed('bea')).map(({ content }) => content)).toEqual(notes.toReversed());
  for (const query of ['?!', 'the', '天气']) expect(await search('bea', query)).toEqual(['text']);

  embeddings.isDown = false;
  expect((await search('bea', 'courier')).slice(0, 2)).toEqual(hasVectors ? ['vector', notes[1]] : ['text']);
});

test.each([false, true])("never gives another user's or tenant's note, with embeddings down: %s", async (isDown) => {
  embeddings.isDown = isDown;
  await keep('cy', 'The cat is grey.');
  const others = [await keep('Cy', 'The cat is black.'), await keep('cy', 'The cat is white.', foreigner)];
  expect((await search('cy', 'cat')).slice(1)).toEqual(['The cat is grey.']);
  expect((await search('nobody', 'cat')).slice(1)).toEqual([]);
  for (const id of others) expect(await call(forget, 'cy', { id })).toEqual({ forgotten: false });
  expect(await (await endUser(stack, 'cy')).list('/v1/memories')).toMatchObject([{ content: 'The cat is grey.' }]);
  expect(await (await endUser(stack, 'cy')).list('/v1/memories?userId=Cy')).toEqual([]);
});

test('an expired note is neither recalled nor listed, and is then deleted', async () => {
  const kept = await run(remember, 'dee', { text: 'The cat is at the vet.', ttlMs: 3_600_000 });
  const [note] = await listed('dee');
  expect(Date.parse(note!.expiresAt!) - Date.parse(note!.writtenAt)).toBe(3_600_000);
  await stack.runtime.db.memory.update({ where: { id: note!.id }, data: { expiresAt: new Date(0) } });
  expect([await listed('dee'), (await search('dee', 'cat')).slice(1)]).toEqual([[], []]);
  await expiryChore(stack.runtime).run();
  expect((await stack.audit(kept.id)).at(-1)).toMatchObject({ action: 'memory.expired', actor: 'system' });
  expect(await stack.runtime.db.memory.count({ where: { userId: 'dee' } })).toBe(0);
});

test('a note is kept once, and its user deletes it by route', async () => {
  const id = await keep('eve', 'Has a cat.');
  expect(await keep('eve', 'Has a cat.')).toBe(id);
  const { body } = await (await endUser(stack, 'eve')).send<MemoryView>('DELETE', `/v1/memories/${id}`);
  expect((await search('eve', 'cat')).slice(1)).toEqual([]);
  expect((await stack.audit(body.runId)).at(-1)).toMatchObject({ action: 'memory.deleted', actor: 'user:eve' });
});

test('a client key reaches only the memories of a user that it names', async () => {
  const [id, client] = [await keep('ida', 'Has a dog.'), await personWith(stack, 'client')];
  const answers = [
    await client.send('GET', '/v1/memories'),
    await client.send('DELETE', `/v1/memories/${id}`),
    await client.send('DELETE', `/v1/memories/${id}?userId=eve`),
  ];
  expect(answers.map(({ body }) => body.code)).toEqual(['USER_REQUIRED', 'USER_REQUIRED', 'NOT_FOUND']);
  expect(await client.list('/v1/memories?userId=ida')).toMatchObject([{ id }]);
  expect((await client.send('DELETE', `/v1/memories/${id}?userId=ida`)).status).toBe(200);
});

test("a profile is shared by a user's threads, audited, and changed only once confirmed", async () => {
  const first = await run(profile.update, 'fay', { set: { courier: 'SF Express' } });
  const changed = (await stack.audit(first.id)).find(({ action }) => action === 'memory.profile_changed');
  expect(changed).toMatchObject({ actor: 'node:work', detail: { set: ['courier'], unset: [] } });

  const move = await run(profile.update, 'fay', { set: { address: { city: '深圳' } }, unset: ['courier'] });
  expect(await call(profile.read, 'fay', {})).toEqual({ courier: 'SF Express' });
  await stack.decide((await stack.pendingApproval(move.id)).id, 'approve');
  await stack.ended(move.id);
  expect(await call(profile.read, 'fay', {})).toEqual({ address: { city: '深圳' } });
  expect([await call(profile.read, 'gus', {}), await call(profile.read, 'fay', {}, foreigner)]).toEqual([{}, {}]);
  expect(await stack.list('/v1/memories?userId=fay&kind=fact')).toMatchObject([{ name: 'address' }]);
  expect(await stack.list('/v1/memories?userId=fay&kind=note')).toEqual([]);
});

test('erasing a user erases their facts and notes, and no one else’s', async () => {
  await Promise.all([keep('hal', 'Has a cat.'), keep('ivy', 'Has a cat.'), keep('hal', 'Has a cat.', foreigner)]);
  await run(profile.update, 'hal', { set: { courier: 'UPS' } });
  await stack.send('DELETE', '/v1/users/hal');
  const left = await stack.runtime.db.memory.findMany({
    where: { userId: { in: ['hal', 'ivy'] } },
    select: { tenant: true, userId: true },
    orderBy: { userId: 'asc' },
  });
  expect(left).toEqual([
    { tenant: 'other', userId: 'hal' },
    { tenant: 'default', userId: 'ivy' },
  ]);
});

test("a model's cache shows its hits and saved tokens on the run, and an unknown price stays unknown", async () => {
  const ask = (message: string, client: Client = stack) => client.run({ agent: 'desk', userId: 'jo', message });
  const [hit, miss] = [
    { hits: 1, savedTokens: 15 },
    { hits: 0, savedTokens: 0 },
  ];
  expect(await ask('Where is order 10086?')).toMatchObject({ cache: miss, usage: { costUsd: null } });
  const free = { inputTokens: 0, outputTokens: 0, costUsd: 0 };
  expect(await ask('Where is order 10086?')).toMatchObject({ reply: 'On its way.', cache: hit, usage: free });

  const reworded = await ask('Any news of order 10086?');
  expect(reworded.cache).toEqual(hasVectors ? hit : miss);
  expect((await stack.steps(reworded.id))[0]?.calls[0]?.cacheHit?.match).toBe(hasVectors ? 'semantic' : undefined);
  expect((await ask('Where is order 10087?')).cache).toEqual(miss);
  expect((await ask('Any news of order 10086?', foreigner)).cache).toEqual(miss);
});

test('an answer that reports no usage makes the cost unknown', async () => {
  model.play([{ events: [{ choices: [{ index: 0, delta: { content: 'Hi.' }, finish_reason: 'stop' }] }, '[DONE]'] }]);
  embeddings.isDown = true;
  expect(await stack.run({ agent: 'desk', message: 'Hello' })).toMatchObject({
    reply: 'Hi.',
    usage: { costUsd: null },
  });
});
