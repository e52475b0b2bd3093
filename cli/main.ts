#!/usr/bin/env node
import { Command, type CommanderError } from 'commander';
import { VERSION } from '../runtime/package.ts';
import { loadEnvFile } from './boot/env-file.ts';
import type { VerifyOptions } from './commands/audit.ts';
import type { LogOptions, RunOptions } from './commands/cases.ts';
import type { EvalOptions } from './commands/eval.ts';
import { exitWith } from './exit-with.ts';

const givenEnv = { ...process.env };

const program = new Command('holdpoint')
  .description('Runs LLM agents as durable graphs. Settings come from the environment, and from .env.')
  .version(VERSION)
  .hook('preAction', loadEnvFile);

program
  .command('init')
  .description('write a first project into this folder: an agent, a test and eval cases; nothing is overwritten')
  .action(async () => (await import('./commands/init.ts')).init());
program
  .command('start')
  .description('run the API, the dashboard and a worker in one process')
  .option('--watch', 'reload when the config, a file that it imports or .env changes')
  .addHelpText(
    'after',
    '\nIt listens on HOST and PORT (127.0.0.1:3000), and keeps its data in .holdpoint/\nunless DATABASE_URL and REDIS_URL are set.',
  )
  .action(async ({ watch }: { watch?: boolean }) =>
    watch
      ? (await import('./commands/watch.ts')).watch(givenEnv)
      : (await import('./commands/serve.ts')).serve('start'),
  );
program
  .command('api')
  .description('run the API and the dashboard, on PostgreSQL and Redis')
  .addHelpText('after', '\nIt needs DATABASE_URL and REDIS_URL, and listens on HOST and PORT\n(127.0.0.1:3000).')
  .action(async () => (await import('./commands/serve.ts')).serve('api'));
program
  .command('worker')
  .description('run a worker, on PostgreSQL and Redis')
  .addHelpText(
    'after',
    '\nIt needs DATABASE_URL and REDIS_URL. Given a PORT of its own, it serves health\nchecks and metrics there.',
  )
  .action(async () => (await import('./commands/serve.ts')).serve('worker'));
program
  .command('migrate')
  .description('bring the database to the format of this release, as every start does, and exit')
  .action(async () => (await import('./commands/migrate.ts')).migrate());
program
  .command('doctor')
  .description('check the config, the database, Redis, each model (with one short request) and the collector')
  .action(async () => (await import('./commands/doctor/index.ts')).doctor());
program
  .command('move')
  .description('copy the embedded data folder into the empty database at DATABASE_URL, and retire the folder')
  .addHelpText('after', '\nStop Holdpoint first. If the move is interrupted, run it again.')
  .action(async () => (await import('./commands/move/index.ts')).move());
program
  .command('restored')
  .description('ready a database that came from a backup; run it once, before any other process starts')
  .action(async () => (await import('./commands/restored.ts')).restored());

const keys = program.command('keys').description('manage API keys; each is printed as a line of JSON');
keys
  .command('create')
  .description('make a key, and print its secret this once')
  .requiredOption('--name <name>', 'the person or program that it is for')
  .requiredOption('--role <role>', 'admin, approver, viewer or client')
  .option('--groups <groups...>', 'the groups that its holder is in')
  .option('--expires-at <time>', 'when it stops working, such as 2027-06-30T00:00:00Z')
  .option('--tenant <tenant>', 'its tenant', 'default')
  .action(async (options: object) => (await import('./commands/keys.ts')).createKey(options));
keys
  .command('list')
  .description('list the keys of all tenants')
  .option('--tenant <tenant>', 'only those of this tenant')
  .action(async (options: object) => (await import('./commands/keys.ts')).printKeys(options));
keys
  .command('revoke <id>')
  .description('revoke a key at once')
  .action(async (id: string) => (await import('./commands/keys.ts')).revokeKey(id));

const audit = program.command('audit').description('check the audit trail');
audit
  .command('verify')
  .description('check that no sealed record was edited, removed or reordered, and print the head hash')
  .option('--head <head>', 'a head that an earlier check printed, which the chain must still hold')
  .option('--json', 'print the result as JSON')
  .action(async (options: VerifyOptions) => (await import('./commands/audit.ts')).verify(options));
audit
  .command('rekey')
  .description('sign the chain as it stands with HOLDPOINT_AUDIT_SECRET, in place of any earlier secret')
  .action(async () => (await import('./commands/audit.ts')).rekey());

/** For these two commands 1 means that a case failed, so a mistyped option must not look like it. */
const exitWithTwo = ({ exitCode }: CommanderError): never => process.exit(exitCode && 2);

program
  .command('eval')
  .exitOverride(exitWithTwo)
  .description('run cases against the agents, in memory and with no effect sent')
  .argument('[paths...]', 'YAML or JSON Lines files, or folders of them (default: evals)')
  .option('--only <names...>', 'only the cases with one of these ids, tags or agents')
  .option('--live', 'ask the real models, in place of the scripted answers')
  .option('--fail-tools', 'make every tool fail')
  .option('--repeat <count>', 'how many times to run each case', '1')
  .option('--concurrency <count>', 'how many to run at once', '4')
  .option('--baseline <file>', 'fail only on what is worse than in this baseline or JSON report')
  .option('--save-baseline <file>', 'write the scores as a baseline')
  .option('--json <file>', 'write a JSON report')
  .option('--junit <file>', 'write a JUnit report')
  .option('--html <file>', 'write an HTML report')
  .action(async (paths: string[], options: EvalOptions) =>
    (await import('./commands/eval.ts')).evaluate(paths, options),
  );

const cases = program.command('cases').exitOverride(exitWithTwo).description('make eval cases of what has happened');
const OUT = ['--out <file>', 'a new .yaml or .jsonl file, in place of standard output'] as const;
cases
  .command('from-run <ids...>')
  .description("make a case of each stored run's thread, read with the key in HOLDPOINT_KEY")
  .option('--url <url>', 'where Holdpoint is served', 'http://127.0.0.1:3000')
  .option(...OUT)
  .action(async (ids: string[], options: RunOptions) => (await import('./commands/cases.ts')).fromRuns(ids, options));
cases
  .command('from-log <files...>')
  .description("make a case of each conversation in logs of OpenAI's chat messages")
  .option('--agent <name>', 'the agent that is to hold them, if there are several')
  .option('--user <id>', 'the user who speaks in them')
  .option(...OUT)
  .action(async (files: string[], options: LogOptions) =>
    (await import('./commands/cases.ts')).fromLogs(files, options),
  );

await program.parseAsync().catch(exitWith);
