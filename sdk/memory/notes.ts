import { z } from 'zod';
import { duration } from '../policies.ts';
import { defineTool, type ToolContext } from '../tool.ts';
import { embed, internalsOf, memoryOf, memoryToWrite } from './access.ts';
import type { Embedding, MemoryStore, Recalled } from './store.ts';

const LONGEST_TEXT = 2000;
const MOST_RECALLED = 50;
/** How many notes that lack a vector one recall embeds along with its query. */
const CATCH_UP = 64;

type Recollection = { search: 'vector' | 'text'; notes: Recalled[] };

const text = z.string().trim().min(1).max(LONGEST_TEXT);

export const remember = defineTool({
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
    const [embedding] = await embed(internalsOf(ctx), [note.text], ctx.signal);
    return memory.remember(ctx.idempotencyKey, { ...note, embedding });
  },
});

const search = z.object({ query: text, limit: z.int().min(1).max(MOST_RECALLED).default(5) });

export const recall = defineTool<typeof search, Recollection>({
  name: 'recall',
  description:
    'Search the notes that were kept about this user. The best match comes first, and may still be unrelated.',
  input: search,
  forModel: ({ notes }) => notes.map(({ similarity: _similarity, ...note }) => note),
  async run({ query, limit }, ctx): Promise<Recollection> {
    const memory = memoryOf(ctx);
    const embedding = memory && (await embedQuery(memory, query, ctx));
    if (memory && embedding) return { search: 'vector', notes: await memory.findByMeaning(embedding, limit) };
    return { search: 'text', notes: (await memory?.findByWords(query, limit)) ?? [] };
  },
});

export const forget = defineTool({
  name: 'forget',
  description: 'Delete a note about this user, by the id that recall gave.',
  input: z.object({ id: z.guid() }),
  effect: 'idempotent',
  run: ({ id }, ctx) => memoryToWrite(ctx).forget(ctx.idempotencyKey, id),
});

/**
 * The query's vector, if every note can be compared with it. Notes from before this model, or from while it was down,
 * get theirs here. Until they all have, a search by meaning would miss them, so there is none.
 */
async function embedQuery(memory: MemoryStore, query: string, ctx: ToolContext): Promise<Embedding | undefined> {
  const internals = internalsOf(ctx);
  const { embedder } = internals.host;
  if (!embedder) return undefined;
  const lacking = await memory.unembedded(embedder.name, CATCH_UP + 1);
  const batch = lacking.slice(0, CATCH_UP);
  const [asked, ...made] = await embed(internals, [query, ...batch.map((note) => note.text)], ctx.signal);
  if (made.length > 0)
    await memory.addEmbeddings(made.map((embedding, at) => ({ id: batch[at]?.id ?? '', embedding })));
  return lacking.length > CATCH_UP ? undefined : asked;
}
