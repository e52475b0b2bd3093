import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packagePath } from '../../package.ts';

export interface Migration {
  name: string;
  script: string;
  checksum: string;
}

/** Comments, then what may hold a semicolon that ends nothing: strings, quoted names and dollar quotes. */
const TOKEN = /--.*|\/\*[^]*?\*\/|\bE'(?:[^'\\]|\\[^]|'')*'|'[^']*'|"[^"]*"|(\$(?:[a-z_]\w*)?\$)[^]*?\1|\w+|[^]/gi;

/** Prisma writes this, and PostgreSQL refuses it to a user who may not create schemas, even where the schema exists. */
const MAKES_PUBLIC_SCHEMA = 'CREATE SCHEMA IF NOT EXISTS "public";';

export async function readMigrations(folder: string = packagePath('prisma/migrations')): Promise<Migration[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
  return Promise.all(
    names.toSorted().map(async (name) => {
      const script = await readFile(join(folder, name, 'migration.sql'), 'utf8');
      // A checkout on Windows may have changed the line ends.
      const checksum = createHash('sha256').update(script.replaceAll('\r\n', '\n')).digest('hex');
      return { name, script: script.replace(MAKES_PUBLIC_SCHEMA, ''), checksum };
    }),
  );
}

/** The statements of a script, without their comments. */
export function statementsOf(script: string): string[] {
  const statements: string[] = [];
  let current = '';
  for (const [token] of script.matchAll(TOKEN)) {
    if (token === ';') {
      statements.push(current);
      current = '';
    } else current += /^(--|\/\*)/.test(token) ? ' ' : token;
  }
  return [...statements, current].map((statement) => statement.trim()).filter(Boolean);
}
