import { z } from 'zod';
import { duration } from '../policies.ts';
import { defineTool, type ToolContext } from '../tool.ts';
import { internalsOf, memoryOf, memoryTool, memoryToWrite, type Internals } from './access.ts';
import type { MemoryStore, Recalled } from './store.ts';

const LONGEST_TEXT = 2000;
const MOST_RECALLED = 50;
/** What one recall spends on notes that lack a vector. The time leaves most of the tool's 30 s to the search. */
const CATCH_UP = { notes: 64, ms: 10_000 };

type Recollection = { search: 'vector' | 'text'; notes: Recalled[] };

const text = z.string().trim().min(1).max(LONGEST_TEXT);

export const remember = memoryTool(
  defineTool({
    name: 'remember',
    description: 'Keep a note about this user for later conversations. Write it so that it can be understood alone.',
    input: z.object({
      text,
      ttlMs: duration.positive().optional().describe('Forget it after this many milliseconds. Leave out to keep it.'),
    }),
    effect: 'idempotent',
    describe: (note) => `Remember: ${note.text}`,
    async run(note, ctx) {
      const memory = memoryToWrite(ctx);
      const [embedding] = await internalsOf(ctx).embed([note.text], ctx.signal);
      return memory.remember(ctx.idempotencyKey, { ...note, embedding });
    },
  }),
);

const search = z.object({ query: text, limit: z.int().min(1).max(MOST_RECALLED).default(5) });

export const recall = defineTool<typeof search, Recollection>({
  name: 'recall',
  description:
    'Search the notes that were kept about this user. The best match comes first, and may still be unrelated.',
  input: search,
  forModel: ({ notes }) => notes.map(({ similarity: _similarity, ...note }) => note),
  async run({ query, limit }, ctx): Promise<Recollection> {
    const memory = memoryOf(ctx);
    const notes = memory && (await findByMeaning(memory, { query, limit }, ctx));
    if (notes) return { search: 'vector', notes };
    return { search: 'text', notes: (await memory?.findByWords(query, limit)) ?? [] };
  },
});

export const forget = memoryTool(
  defineTool({
    name: 'forget',
    description: 'Delete a note about this user, by the id that recall gave.',
    input: z.object({ id: z.guid() }),
    effect: 'idempotent',
    run: ({ id }, ctx) => memoryToWrite(ctx).forget(ctx.idempotencyKey, id),
  }),
);

/** Nothing without a vector for the query, or while more notes lack theirs than one recall can make. */
async function findByMeaning(
  memory: MemoryStore,
  { query, limit }: z.output<typeof search>,
  ctx: ToolContext,
): Promise<Recalled[] | undefined> {
  const [asked] = await internalsOf(ctx).embed([query], ctx.signal);
  if (!asked) return undefined;
  const lacking = await memory.unembedded(asked.model, CATCH_UP.notes + 1);
  const signal = AbortSignal.any([ctx.signal, AbortSignal.timeout(CATCH_UP.ms)]);
  const left = await catchUp(memory, lacking.slice(0, CATCH_UP.notes), internalsOf(ctx), signal);
  if (lacking.length > CATCH_UP.notes) return undefined;

  // A note that the model refuses can still be found by its words. It takes the place of one of the furthest.
  const byWords = left.length > 0 ? await memory.findByWords(query, limit) : [];
  const stragglers = byWords.filter(({ id }) => left.includes(id)).slice(0, Math.ceil(limit / 2));
  return [...(await memory.findByMeaning(asked, limit)).slice(0, limit - stragglers.length), ...stragglers];
}

/**
 * Embeds notes from before this model, or from while it was down, and returns the ids of those that it could not. A
 * request that fails is halved, which gets past both a note that the server refuses and its cap on a batch.
 */
async function catchUp(
  memory: MemoryStore,
  notes: { id: string; text: string }[],
  internals: Internals,
  signal: AbortSignal,
): Promise<string[]> {
  const ids = notes.map(({ id }) => id);
  if (notes.length === 0 || signal.aborted) return ids;
  const texts = notes.map((note) => note.text);
  const made = await internals.embed(texts, signal);
  if (made.length > 0) {
    await memory.addEmbeddings(made.map((embedding, at) => ({ id: ids[at] ?? '', embedding })));
    return [];
  }
  if (notes.length === 1) return ids;
  const half = Math.ceil(notes.length / 2);
  const left = await catchUp(memory, notes.slice(0, half), internals, signal);
  return [...left, ...(await catchUp(memory, notes.slice(half), internals, signal))];
}
