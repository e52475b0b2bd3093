// Builds one database from the migrations and one from the schema, and compares their catalogs. Prisma's own diff
// would report false drift, because PostgreSQL rewrites the expressions in index predicates and defaults.
import { readMigrations, withDatabase } from './migrations.js';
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

const catalogAfter = (scripts) =>
  withDatabase(scripts, async (db) => (await db.query(CATALOG)).rows.map(({ fact }) => fact));

const migrated = await catalogAfter(readMigrations().map(({ script }) => script));
const declared = await catalogAfter([await schemaSql()]);
const drift = [
  ...declared.filter((fact) => !migrated.includes(fact)).map((fact) => `  only in the schema:     ${fact}`),
  ...migrated.filter((fact) => !declared.includes(fact)).map((fact) => `  only in the migrations: ${fact}`),
];

if (drift.length > 0) {
  console.error(
    `The migrations differ from prisma/schema.prisma. Run "npm run migration -- <name>".\n${drift.join('\n')}`,
  );
  process.exit(1);
}
console.log('The migrations match the schema.');
