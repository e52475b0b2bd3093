import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { spawnHoldpoint } from '../support/holdpoint-process.ts';

const folder = await mkdtemp(join(tmpdir(), 'holdpoint-cli-'));
/** Holds a port, and hangs up on whoever connects. */
const squatter = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
await once(squatter, 'listening');
const { port } = squatter.address() as AddressInfo;
afterAll(async () => {
  squatter.close();
  await rm(folder, { recursive: true });
});

const SERVERS = {
  DATABASE_URL: `postgresql://ada:hunter2@127.0.0.1:${port}/db`,
  REDIS_URL: `redis://127.0.0.1:${port}`,
};

async function expectOneLine(env: Record<string, string>, saying: RegExp) {
  const { exited, output } = spawnHoldpoint(['start'], env, folder);
  expect((await exited).code).toBe(1);
  expect(output).toEqual({ stdout: '', stderr: expect.stringMatching(/^holdpoint: .*\n$/) });
  expect(output.stderr).toMatch(saying);
  expect(output.stderr).not.toContain('hunter2');
}

test.each<[string, Record<string, string>, RegExp]>([
  ['a bad setting', { HOLDPOINT_CONCURRENCY: 'many' }, /HOLDPOINT_CONCURRENCY must be a whole number/],
  ['half of the servers', { DATABASE_URL: SERVERS.DATABASE_URL }, /both DATABASE_URL and REDIS_URL/],
  ['a busy port', { PORT: String(port) }, new RegExp(`Port ${port} .* is in use`)],
  ['an unreachable server', { ...SERVERS, SHOP_URL: 'demo' }, /PostgreSQL at DATABASE_URL/],
  ['a data folder that cannot be made', { HOLDPOINT_DATA_DIR: `${process.execPath}/data` }, /HOLDPOINT_DATA_DIR/],
  ['a missing config', { HOLDPOINT_CONFIG: 'gone.ts' }, /gone\.ts, which does not exist/],
])('stops with one clear line for %s', (_what, env, saying) => expectOneLine(env, saying));

test.each([
  ['does not parse', 'syntax.ts', '\nexport default {{', /syntax\.ts:2/],
  ['exports nothing', 'empty.mjs', 'export const config = {};', /empty\.mjs.*default export/],
  ['imports what is not there', 'lost.ts', "import './nowhere.ts';", /lost\.ts.*nowhere\.ts/],
  [
    'has a broken graph',
    'graph.mjs',
    "import { START, StateGraph } from 'holdpoint'; new StateGraph({}).addEdge(START, 'refnud').compile();",
    /graph\.mjs.*"refnud"/,
  ],
])('stops with one clear line for a config that %s', async (_what, name, source, saying) => {
  await writeFile(join(folder, name), source);
  await expectOneLine({ HOLDPOINT_CONFIG: name }, saying);
});
