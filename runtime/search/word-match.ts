/** Searches the records that staff work on, whose text is short enough to be read row by row. */
import { columnText } from '../../engine/text-fields.ts';
import { translationsOf } from '../../sdk/agent.ts';
import type { Catalog } from '../agents/catalog.ts';
import { allOf, instant } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { moment } from '../requests/shared-schemas.ts';

export const historySearch = {
  q: columnText(256)
    .optional()
    .describe('Words that are all in it, such as an order, a customer or a member of staff.'),
  from: moment.optional().describe('It was open at or after this time.'),
  to: moment.optional().describe('It was open before this time.'),
};

interface Search {
  q?: string | undefined;
  from?: string | undefined;
  to?: string | undefined;
}

interface Columns {
  /** All that is searched, as text or as JSON. */
  text: Prisma.Sql;
  openedAt: Prisma.Sql;
  closedAt: Prisma.Sql;
}

/** Chinese is written without spaces, so a word also ends where its script does. */
const WORD = /\p{sc=Han}+|[^\s\p{sc=Han},、。;]+(?:,\d[^\s\p{sc=Han},、。;]*)*/gu;
const OUTER_PUNCTUATION = /^\p{P}+|\p{P}+$/gu;
const PLACEHOLDER = /\{(?:\.{3})?\w+\}/;

export function matchesSearch(agents: Catalog, { q, from, to }: Search, columns: Columns): Prisma.Sql {
  const words = (q?.normalize('NFKC').match(WORD) ?? []).map((word) => word.replaceAll(OUTER_PUNCTUATION, '') || word);
  const hasWords = words.map((word) => Prisma.sql`searched ILIKE ANY(${patternsFor(word, agents)}::text[])`);
  return allOf([
    Prisma.sql`true`,
    from && Prisma.sql`coalesce(${columns.closedAt} >= ${instant(Date.parse(from))}, true)`,
    to && Prisma.sql`${columns.openedAt} < ${instant(Date.parse(to))}`,
    // The offset keeps the planner from putting the text together again for each word.
    words.length > 0 &&
      Prisma.sql`(SELECT ${allOf(hasWords)} FROM (SELECT ${columns.text} AS searched OFFSET 0) AS whole)`,
  ]);
}

/** A reader may quote a translation, so a word also stands for each sentence in whose translation it is. */
function patternsFor(word: string, agents: Catalog): string[] {
  const sentences = agents.all
    .flatMap((agent) => Object.values(translationsOf(agent)).flatMap((phrases) => Object.entries(phrases)))
    .filter(([, translation]) => translation.split(PLACEHOLDER).some((part) => part.includes(word)))
    .map(([sentence]) => sentence.split(PLACEHOLDER));
  const patterns = [[word], ...sentences].flatMap((parts) => [parts, parts.map(asInJson)]).map(likePattern);
  return [...new Set(patterns)];
}

const asInJson = (text: string): string => JSON.stringify(text).slice(1, -1);

function likePattern(parts: string[]): string {
  return `%${parts.map((part) => part.replaceAll(/[\\%_]/g, '\\$&')).join('%')}%`;
}
