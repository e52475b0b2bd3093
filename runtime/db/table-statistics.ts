/**
 * A prepared statement, and the check of a foreign key, keep their plan until the table is next analysed. Reading a small
 * table whole is the best plan, and it would be kept while the table grows: autovacuum comes by once a minute at best,
 * and PGlite has none. So a table is analysed whenever it has doubled, which makes every connection plan again.
 */
import type { Logger } from 'pino';
import { messageOf } from '../../graph/errors.ts';
import type { Sql } from './database.ts';

/** How long a table can go on growing under a plan that it has outgrown. */
const CHECK_EVERY_MS = 1000;
/** A table of this many pages is cheap to read under any plan. */
const SMALL_PAGES = 8;

export class TableStatistics {
  #checkedAt = -Infinity;
  #checking: Promise<void> | undefined;

  constructor(
    private readonly db: Sql,
    private readonly log: Logger,
  ) {}

  /** Call it after a write. Only writes make tables grow, so a process that writes nothing checks nothing. */
  refreshIfDue(): void {
    if (this.#checking || performance.now() - this.#checkedAt < CHECK_EVERY_MS) return;
    this.#checking = this.#analyseGrownTables()
      .catch((error: unknown) => this.log.debug({ reason: messageOf(error) }, 'Could not analyse the tables.'))
      .finally(() => {
        this.#checkedAt = performance.now();
        this.#checking = undefined;
      });
  }

  async #analyseGrownTables(): Promise<void> {
    // CASE, so that no table of another schema or owner is opened to be measured.
    const grown = await this.db.$queryRaw<{ name: string }[]>`
      SELECT oid::regclass::text AS name FROM pg_class
      WHERE relkind = 'r' AND CASE
        WHEN relnamespace IN (SELECT oid FROM pg_namespace WHERE nspname = ANY(current_schemas(false))) AND pg_has_role(relowner, 'USAGE')
        THEN pg_relation_size(oid) / current_setting('block_size')::int > 2 * relpages::bigint + ${SMALL_PAGES}::int END`;
    // A locked table is being vacuumed, migrated, or analysed by another process.
    for (const { name } of grown) await this.db.$executeRawUnsafe(`ANALYZE (SKIP_LOCKED) ${name}`);
  }
}
