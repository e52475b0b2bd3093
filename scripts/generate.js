import { run } from './run.js';

// Prisma downloads its native schema engine unless it is pointed at a file. Generating the client never runs it.
run('prisma generate --no-hints', { PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' });
