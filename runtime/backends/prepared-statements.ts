import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Client, Pool } from 'pg';
import type { RawSql } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';

type Namer = (sql: string) => string;

/** A named statement is parsed and planned once for each connection. */
export function statementNamer(): Namer {
  const memoMethod = (sql: string): string => createHash('sha1').update(sql).digest('base64url');
  const names = new LRUCache<string, string>({ max: 1000, memoMethod });
  return (sql) => names.memo(sql);
}

/** Sends queries straight to `pg`. Prisma's own way there takes longer than a step's whole node. */
export function directTo(postgres: Pool | Client, nameOf?: Namer): RawSql {
  return {
    async $queryRaw<Rows>(parts: TemplateStringsArray, ...given: unknown[]): Promise<Rows> {
      const { text, values } = new Prisma.Sql(parts, given);
      return (await postgres.query({ name: nameOf?.(text), text, values })).rows as Rows;
    },
  };
}
