import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { useFurnishedStack, type Furniture } from '../support/furnished-stack.ts';
import { runPython } from './run-python.ts';

const { stack, furnish, operations } = useFurnishedStack();

/** A made-up webhook would send requests to a made-up host, and a thread's stream never ends. */
const LEFT_OUT = ['createWebhook', 'streamThread'];

/** Without real ids, these routes would only ever answer 404. */
function withRealIds({ approval, call, delivery, handoff, memory, thread, webhook }: Furniture) {
  const ids = { approvals: approval, calls: call, deliveries: delivery, effects: call, handoffs: handoff };
  return Object.entries({ ...ids, memories: memory, threads: thread, webhooks: webhook })
    .map(([path, id]) => `[[operations]]\ninclude-path-regex = "^/v1/${path}/"\nparameters = { "path.id" = "${id}" }\n`)
    .join('');
}

test('schemathesis finds no answer that the OpenAPI document rules out', async () => {
  expect((await operations()).map(({ operationId }) => operationId)).toEqual(expect.arrayContaining(LEFT_OUT));
  const folder = await mkdtemp(join(tmpdir(), 'holdpoint-schemathesis-'));
  await writeFile(join(folder, 'config.toml'), withRealIds(await furnish()));
  const report = await runPython('schemathesis', [
    `--config-file=${join(folder, 'config.toml')}`,
    'run',
    `${stack.url}/openapi.json`,
    `--header=Authorization:Bearer ${stack.key}`,
    ...LEFT_OUT.map((id) => `--exclude-operation-id=${id}`),
    // A JSON Schema cannot say that text is a cron expression, a time zone or a cursor, so what fits it may be refused.
    '--exclude-checks=positive_data_acceptance',
    '--max-examples=15',
    '--seed=1',
    '--max-redirects=0',
    '--no-shrink',
  ]).finally(() => rm(folder, { recursive: true }));
  process.stdout.write(report.slice(report.indexOf('Test cases:')));
});
