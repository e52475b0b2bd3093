import { readFile } from 'node:fs/promises';
import { PGlite } from '@electric-sql/pglite';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import * as bindings from '@prisma/schema-engine-wasm/schema_engine_bg';
import { PrismaPGlite } from 'pglite-prisma-adapter';

const SCHEMA = 'prisma/schema.prisma';

// The package's own entry imports a .wasm file, which Node 20 cannot do.
async function loadEngine() {
  const wasm = await readFile(new URL('schema_engine_bg.wasm', import.meta.resolve('@prisma/schema-engine-wasm')));
  const { instance } = await WebAssembly.instantiate(wasm, { './schema_engine_bg.js': bindings });
  bindings.__wbg_set_wasm(instance.exports);
  instance.exports.__wbindgen_start();
  return bindings.SchemaEngine;
}

/** The SQL that makes the Prisma schema in an empty database. Prisma's CLI would need its native engine for this. */
export async function schemaSql() {
  const [content, SchemaEngine, db] = await Promise.all([readFile(SCHEMA, 'utf8'), loadEngine(), PGlite.create()]);
  try {
    const adapter = bindMigrationAwareSqlAdapterFactory(new PrismaPGlite(db));
    const engine = await SchemaEngine.new({ datamodels: [[SCHEMA, content]] }, () => {}, adapter);
    const { stdout } = await engine.diff({
      from: { tag: 'empty' },
      to: { tag: 'schemaDatamodel', files: [{ path: SCHEMA, content }] },
      script: true,
      exitCode: null,
      filters: { externalTables: [], externalEnums: [] },
    });
    return stdout;
  } finally {
    await db.close();
  }
}
