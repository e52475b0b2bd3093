import { expect, test } from '@jest/globals';
import { embed } from '../../../engine/calls/embed.ts';
import type { Host } from '../../../engine/execution.ts';
import type { Call } from '../../../engine/journal.ts';
import { INTERNALS, type Internals } from '../../../sdk/memory/access.ts';
import { recall } from '../../../sdk/memory/notes.ts';
import type { MemoryStore, Recalled } from '../../../sdk/memory/store.ts';
import type { Embedder } from '../../../sdk/models/embedder.ts';
import type { ToolContext } from '../../../sdk/tool.ts';

/** Notes with no vector yet, and a model that takes 32 texts at a time and refuses any batch with "poison" in it. */
function backlog(texts: string[]) {
  const embedded = new Set<string>();
  const notes = texts.map((text) => ({ id: text, text, rememberedAt: '', similarity: null }));
  const memory: Partial<MemoryStore> = {
    unembedded: async (_model, limit) => notes.filter(({ id }) => !embedded.has(id)).slice(0, limit),
    addEmbeddings: async (made) => made.forEach(({ id }) => embedded.add(id)),
    findByMeaning: async (_query, limit) => notes.filter(({ id }) => embedded.has(id)).slice(0, limit),
    findByWords: async (query) => notes.filter(({ text }) => text.includes(query)),
  };
  const usage = { inputTokens: 0, outputTokens: 0, costUsd: 0 };
  const embedder: Embedder = {
    name: 'picky',
    embed: async (batch) =>
      batch.length > 32 || batch.join().includes('poison') ? undefined : { vectors: batch.map(() => [1]), usage },
  };
  const internals: Internals = {
    memoryOf: () => memory as MemoryStore,
    embed: (batch, signal) => embed({ embedder } as Host, {} as Call, batch, signal),
  };
  const ctx = { userId: 'ann', signal: new AbortController().signal, [INTERNALS]: internals } as unknown as ToolContext;
  async function search(query: string) {
    const found = (await recall.definition.run({ query, limit: 2 }, ctx)) as { search: string; notes: Recalled[] };
    return [found.search, ...found.notes.map(({ text }) => text)];
  }
  return { embedded, search };
}

const many = (length: number) => Array.from({ length }, (_, at) => `note ${at}`);

test('works off a backlog through a server that caps its batches', async () => {
  const { embedded, search } = backlog(many(100));
  expect([await search('cat'), await search('cat'), embedded.size]).toEqual([
    ['text'],
    ['vector', 'note 0', 'note 1'],
    100,
  ]);
});

test('a note that the model refuses holds up no other, and is still found by its words', async () => {
  const { embedded, search } = backlog(['poison ivy', ...many(9)]);
  expect([await search('cat'), embedded.size]).toEqual([['vector', 'note 0', 'note 1'], 9]);
  expect(await search('ivy')).toEqual(['vector', 'note 0', 'poison ivy']);
});
