import { readFile } from 'node:fs/promises';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import * as bindings from '@prisma/schema-engine-wasm/schema_engine_bg';
import { PrismaPGlite } from 'pglite-prisma-adapter';
import { withDatabase } from './migrations.js';

const SCHEMA = 'prisma/schema.prisma';

const content = await readFile(SCHEMA, 'utf8');
const files = [{ path: SCHEMA, content }];
const SchemaEngine = await loadEngine();

// The package's own entry imports a .wasm file, which Node 20 cannot do.
async function loadEngine() {
  const wasm = await readFile(new URL('schema_engine_bg.wasm', import.meta.resolve('@prisma/schema-engine-wasm')));
  const { instance } = await WebAssembly.instantiate(wasm, { './schema_engine_bg.js': bindings });
  bindings.__wbg_set_wasm(instance.exports);
  instance.exports.__wbindgen_start();
  return bindings.SchemaEngine;
}

/** Prisma's schema engine, on a database that these scripts have built. Prisma's CLI would need its native engine. */
function withEngine(scripts, work) {
  return withDatabase(scripts, async (db) => {
    const adapter = bindMigrationAwareSqlAdapterFactory(new PrismaPGlite(db));
    return work(await SchemaEngine.new({ datamodels: [[SCHEMA, content]] }, () => {}, adapter));
  });
}

async function diff(engine, from, to) {
  const filters = { externalTables: [], externalEnums: [] };
  return (await engine.diff({ from, to, script: true, exitCode: null, filters })).stdout;
}

async function introspect(engine) {
  const options = { baseDirectoryPath: '.', force: true, compositeTypeDepth: 0, namespaces: null };
  const { schema } = await engine.introspect({ schema: { files }, ...options });
  return { tag: 'schemaDatamodel', files: schema.files };
}

/** The SQL that makes the Prisma schema in an empty database. */
export function schemaSql() {
  return withEngine([], (engine) => diff(engine, { tag: 'empty' }, { tag: 'schemaDatamodel', files }));
}

/**
 * The SQL that leads from what these scripts build to the Prisma schema. Both sides are read back from a database,
 * because PostgreSQL rewrites index predicates and defaults, and they would otherwise all count as changed.
 */
export async function sqlAfter(scripts) {
  const declared = await withEngine([await schemaSql()], introspect);
  return withEngine(scripts, async (engine) => diff(engine, await introspect(engine), declared));
}
