// Usage: node scripts/write-migration.js <name> [--empty]
// Writes the next migration, from the difference between the migrations so far and the schema.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MIGRATIONS, readMigrations } from './migrations.js';
import { sqlAfter } from './schema-sql.js';

const [name = '', flag, ...extra] = process.argv.slice(2);
if (!/^[a-z][a-z0-9_]*$/.test(name) || (flag ?? '--empty') !== '--empty' || extra.length > 0) {
  console.error('Usage: npm run migration -- <name> [--empty], with a name such as add_refund_reason');
  process.exit(2);
}

const migrations = readMigrations();
let number = Math.max(0, ...migrations.map((migration) => Number.parseInt(migration.name, 10)));

function write(title, statements) {
  const folder = join(MIGRATIONS, `${String(++number).padStart(4, '0')}_${title}`);
  mkdirSync(folder);
  writeFileSync(join(folder, 'migration.sql'), `${statements.join('\n\n')}\n`);
  console.log(`Wrote ${join(folder, 'migration.sql')}.`);
}

/** Takes out the index statements that would block the writers of a table that exists, and makes them concurrent. */
function separateIndexes(statements) {
  const newTables = new Set(statements.map((sql) => /^CREATE TABLE (\S+)/m.exec(sql)?.[1]));
  const [rest, builds, dropped] = [[], new Map(), new Set()];
  for (const statement of statements) {
    const [build, index, table] = /^CREATE (?:UNIQUE )?INDEX "(.+?)" ON ("[^"]+").*/m.exec(statement) ?? [];
    const drop = /^DROP INDEX (?:"public"\.)?"(.+)";/m.exec(statement)?.[1];
    if (build && !newTables.has(table)) builds.set(index, build.replace('INDEX', 'INDEX CONCURRENTLY'));
    else if (drop) dropped.add(drop);
    else rest.push(statement);
  }
  // An index that changes is built beside the old one, so that queries and uniqueness are never without it.
  const draftOf = (index) => (dropped.has(index) ? `new_${index}`.slice(0, 63) : index);
  const indexes = [
    ...[...builds].map(([index, build]) => build.replace(`"${index}"`, `"${draftOf(index)}"`)),
    ...[...dropped].flatMap((index) => [
      `DROP INDEX CONCURRENTLY "${index}";`,
      ...(builds.has(index) ? [`ALTER INDEX "${draftOf(index)}" RENAME TO "${index}";`] : []),
    ]),
  ];
  return { rest, indexes };
}

if (flag) {
  write(name, ['-- SQL that the Prisma schema cannot express.']);
} else {
  const sql = await sqlAfter(migrations.map(({ script }) => script));
  // Prisma opens each change with a comment.
  const changes = sql.split(/\n+(?=-- [A-Z][a-z]+[A-Z]\w+\n)/).filter((change) => change.includes(';'));
  const { rest, indexes } = separateIndexes(changes.map((change) => change.trim()));
  // A migration is a transaction already, and a COMMIT within it would end that one early.
  if (rest.length > 0)
    write(
      name,
      rest.map((change) => change.replaceAll(/\n(BEGIN|COMMIT);$/gm, '')),
    );
  if (indexes.length > 0) write(rest.length > 0 ? `${name}_indexes` : name, indexes);
  if (changes.length === 0) console.log('The migrations match the schema. For SQL of your own, add --empty.');
}
