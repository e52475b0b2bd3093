/**
 * Times recall among many notes: `npx jiti bench/recall.ts [--embedded] [--notes N] [--dimensions N] [--users N]...`
 * It makes its own database. A figure covers all of recall's queries, and leaves out the embedding model's own time.
 */
import { parseArgs } from 'node:util';
import { pino } from 'pino';
import { v7 as uuid } from 'uuid';
import { openBackend } from '../cli/boot/open-backend.ts';
import { readSettings } from '../cli/boot/settings.ts';
import type { PrismaClient } from '../runtime/db/generated/client.ts';
import { isOwnedBy, putMemory, type Owner } from '../runtime/memory/memory-rows.ts';
import { findByMeaning, findByWords, unembeddedNotes } from '../runtime/memory/recall.ts';
import { enableVectors, similarityTo } from '../runtime/memory/vectors.ts';
import type { Recalled } from '../sdk/memory/store.ts';
import { startPostgres, startRedis } from '../test/support/servers.ts';
import { embeddedStorage, storageOn, type Storage } from '../test/support/storage.ts';

const { values: options } = parseArgs({
  options: {
    embedded: { type: 'boolean', default: false },
    notes: { type: 'string', default: '100000' },
    dimensions: { type: 'string', default: '1536' },
    users: { type: 'string', multiple: true, default: ['1000', '1'] },
  },
});
const NOTES = Number(options.notes);
const DIMENSIONS = Number(options.dimensions);
const TOPICS = 200;
const VOCABULARY = 20_000;
const WORDS_IN_NOTE = 12;
const WORDS_IN_QUERY = 5;
const WARM_UPS = 20;
const QUERIES = 200;
/** An exact search reads every vector, which takes seconds. */
const EXACT_QUERIES = 10;
const LIMIT = 5;
const BATCH = 500;
const model = 'bench';

/** Numbers from 0 to 1, the same for the same seed, so that a note can be made again from its number. */
function randomFrom(seed: number): () => number {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 0) / 2 ** 32;
  };
}

/** Adds bell-shaped noise. The values are whole, which loads faster and is stored in the same four bytes. */
function near(center: number[], spread: number, seed: number): number[] {
  const random = randomFrom(seed);
  return center.map((value) => value + Math.round(spread * (random() + random() + random() - 1.5)));
}

// Real embeddings lean one way and gather by topic. Here strangers have a cosine of 0.2, and a topic's notes of 0.6.
const lean = near(Array<number>(DIMENSIONS).fill(0), 70, -1);
const topics = Array.from({ length: TOPICS }, (_, topic) => near(lean, 100, -2 - topic));

function vectorOf(note: number): number[] {
  return near(topics[Math.floor(randomFrom(note)() * TOPICS)] ?? [], 100, NOTES + note);
}

/** Words are as unevenly common as in a language. Half of the notes are in Han characters, with no spaces. */
function textOf(note: number, length: number): string {
  const random = randomFrom(2 * NOTES + note);
  const ranks = Array.from({ length }, () => Math.floor(VOCABULARY ** random()));
  const isChinese = randomFrom(3 * NOTES + note)() < 0.5;
  if (!isChinese) return ranks.map((rank) => `w${rank}`).join(' ');
  return ranks.map((rank) => String.fromCodePoint(0x4e00 + (rank % 2999), 0x4e00 + ((rank * 7) % 3001))).join('');
}

function ownerOf(note: number, users: number): Owner {
  return { tenant: 'default', userId: `user-${note % users}` };
}

/** Returns the notes' ids, in order. */
async function load(db: PrismaClient, users: number): Promise<string[]> {
  const source = { threadId: uuid(), runId: uuid() };
  await db.thread.create({ data: { id: source.threadId, tenant: 'default', agent: 'bench', version: 1, turns: 0 } });
  const ids: string[] = [];
  while (ids.length < NOTES) {
    await db.$transaction(
      async (sql) => {
        for (let note = ids.length, end = Math.min(note + BATCH, NOTES); note < end; note++) {
          const memory = { content: textOf(note, WORDS_IN_NOTE), embedding: { model, vector: vectorOf(note) } };
          ids.push(await putMemory({ sql }, { ...source, ...ownerOf(note, users) }, memory));
        }
      },
      { timeout: 600_000 },
    );
    if (process.stderr.isTTY) process.stderr.write(`Stored ${ids.length} of ${NOTES} notes.\r`);
  }
  await db.$executeRaw`VACUUM ANALYZE`;
  return ids;
}

async function measure(db: PrismaClient, users: number): Promise<void> {
  const ids = await load(db, users);
  const numbers = new Map(ids.map((id, note) => [id, note]));
  const random = randomFrom(4 * NOTES);
  const sought = Array.from({ length: WARM_UPS + QUERIES }, () => Math.floor(random() * NOTES));
  // A question has a cosine of about 0.7 with the note that answers it.
  const questions = new Map(sought.map((note) => [note, near(vectorOf(note), 160, 5 * NOTES + note)]));
  const searches = {
    async vector(note: number): Promise<Recalled[]> {
      await unembeddedNotes(db, ownerOf(note, users), model, 1);
      return findByMeaning(db, ownerOf(note, users), { model, vector: questions.get(note) ?? [] }, LIMIT);
    },
    text: (note: number) => findByWords(db, ownerOf(note, users), textOf(note, WORDS_IN_QUERY), LIMIT),
  };

  for (const [search, find] of Object.entries(searches)) {
    const trials: { ms: number; isFound: boolean }[] = [];
    for (const note of sought) {
      const startedAt = performance.now();
      const found = await find(note);
      trials.push({ ms: performance.now() - startedAt, isFound: found.some(({ id }) => id === ids[note]) });
      if (found.some(({ id }) => Number(numbers.get(id)) % users !== note % users)) {
        throw new Error("Recall returned another user's note.");
      }
    }
    const timed = trials.slice(WARM_UPS).toSorted((a, b) => a.ms - b.ms);
    const [p50, p95] = [0.5, 0.95].map((share) => timed[Math.floor(share * QUERIES)]?.ms.toFixed(1));
    const found = timed.filter(({ isFound }) => isFound).length;
    console.log(`${users} users, ${search}: p50 ${p50} ms, p95 ${p95} ms, found the note in ${found} of ${QUERIES}`);
  }

  let agreed = 0;
  for (const note of sought.slice(0, EXACT_QUERIES)) {
    const exact = await db.$queryRaw<{ id: string }[]>`
      SELECT id FROM memories WHERE ${isOwnedBy(ownerOf(note, users))}
      ORDER BY ${similarityTo(questions.get(note) ?? [])} DESC LIMIT ${LIMIT}::int`;
    agreed += (await searches.vector(note)).filter(({ id }) => exact.some((best) => best.id === id)).length;
  }
  console.log(`${users} users, vector: ${agreed} of ${EXACT_QUERIES * LIMIT} results are those of an exact search`);
}

async function withDatabase(storage: Storage, work: (db: PrismaClient) => Promise<void>): Promise<void> {
  const backend = await openBackend(readSettings(storage.env), pino({ level: 'silent' }));
  try {
    const obstacle = await enableVectors(backend.db);
    if (obstacle) throw new Error(`Put a PostgreSQL that has pgvector on PATH, or pass --embedded. ${obstacle}`);
    await work(backend.db);
  } finally {
    await backend.close();
    await storage.remove();
  }
}

const servers = options.embedded ? undefined : ([await startPostgres(), await startRedis()] as const);
try {
  for (const users of options.users.map(Number)) {
    const storage = await (servers ? storageOn(servers[0].url, servers[1].url) : embeddedStorage());
    await withDatabase(storage, (db) => measure(db, users));
  }
} finally {
  for (const server of servers ?? []) await server.stop();
}
