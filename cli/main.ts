#!/usr/bin/env node
import { Command } from 'commander';
import { messageOf } from '../graph/errors.ts';
import { VERSION } from '../runtime/package.ts';
import type { Part } from './start.ts';

const program = new Command('holdpoint')
  .description('Runs LLM agents as durable graphs. Settings come from the environment.')
  .version(VERSION);

const PARTS: Record<Part, string> = {
  start: 'run the API, the dashboard and a worker in one process',
  api: 'run the API and the dashboard, on PostgreSQL and Redis',
  worker: 'run a worker, on PostgreSQL and Redis',
};
for (const [part, description] of Object.entries(PARTS)) {
  program
    .command(part)
    .description(description)
    .action(async () => (await import('./serve.ts')).serve(part as Part));
}

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`holdpoint: ${messageOf(error).replace(/\s*\n\s*/g, ' ')}\n`);
  process.exit(1);
}
