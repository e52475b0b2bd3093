// Builds one database from the migrations and one from the schema, and compares their catalogs. Prisma's own diff
// would report false drift, because PostgreSQL rewrites the expressions in index predicates and defaults.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { schemaSql } from './schema-sql.js';

// CHECK constraints, expression indexes and storage parameters are left out: a Prisma schema cannot hold them.
const CATALOG = `
  SELECT format('column %s.%s %s', relname, attname, concat_ws(' ', format_type(atttypid, atttypmod),
           CASE WHEN attnotnull THEN 'NOT NULL' END, 'DEFAULT ' || pg_get_expr(adbin, adrelid))) AS fact
    FROM pg_attribute
    JOIN pg_class ON pg_class.oid = attrelid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
   WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT regexp_replace(pg_get_indexdef(indexrelid), ' WITH [(][^)]*[)]', '')
    FROM pg_index JOIN pg_class ON pg_class.oid = indrelid
   WHERE relnamespace = 'public'::regnamespace AND indexprs IS NULL
  UNION ALL
  SELECT format('constraint %s on %s %s', conname, conrelid::regclass, pg_get_constraintdef(oid))
    FROM pg_constraint
   WHERE connamespace = 'public'::regnamespace AND contype IN ('p', 'f')
  UNION ALL
  SELECT format('enum %s (%s)', enumtypid::regtype, string_agg(enumlabel, ', ' ORDER BY enumsortorder))
    FROM pg_enum GROUP BY enumtypid`;

async function catalogAfter(scripts) {
  const db = await PGlite.create();
  try {
    for (const script of scripts) await db.exec(script);
    return (await db.query(CATALOG)).rows.map(({ fact }) => fact);
  } finally {
    await db.close();
  }
}

const migrations = readdirSync('prisma/migrations', { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => name)
  .toSorted()
  .map((name) => readFileSync(join('prisma/migrations', name, 'migration.sql'), 'utf8'));

const migrated = await catalogAfter(migrations);
const declared = await catalogAfter([await schemaSql()]);
const drift = [
  ...declared.filter((fact) => !migrated.includes(fact)).map((fact) => `  only in the schema:     ${fact}`),
  ...migrated.filter((fact) => !declared.includes(fact)).map((fact) => `  only in the migrations: ${fact}`),
];

if (drift.length > 0) {
  console.error(`The migrations differ from prisma/schema.prisma. Run "npm run migration".\n${drift.join('\n')}`);
  process.exit(1);
}
console.log('The migrations match the schema.');
