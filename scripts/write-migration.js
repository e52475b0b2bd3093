// Rewrites the initial migration from the schema, keeping the part that Prisma cannot express.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { schemaSql } from './schema-sql.js';

const MIGRATION = 'prisma/migrations/0001_initial/migration.sql';

const previous = existsSync(MIGRATION) ? readFileSync(MIGRATION, 'utf8') : '';
const handWritten = /^-- Hand-written.*/ms.exec(previous)?.[0];
const generated = (await schemaSql()).trimEnd();

mkdirSync(dirname(MIGRATION), { recursive: true });
writeFileSync(MIGRATION, handWritten ? `${generated}\n\n${handWritten}` : `${generated}\n`);
writeFileSync('prisma/migrations/migration_lock.toml', 'provider = "postgresql"\n');
console.log(`Wrote ${MIGRATION}.`);
