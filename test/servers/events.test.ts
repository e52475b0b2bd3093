import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { defineAgent, toolLoop } from 'holdpoint';
import { followRun } from '../support/events.ts';
import { findProgram } from '../support/find-program.ts';
import { startModelServer } from '../support/model-server.ts';
import { newGate } from '../support/one-node-agent.ts';
import { startServer } from '../support/server-process.ts';
import { useStack } from '../support/stack.ts';
import { newStorage } from '../support/storage.ts';

const model = await startModelServer();
afterAll(() => model.close());
// The two share nothing but PostgreSQL and Redis.
const shared = {
  config: { agents: [defineAgent({ name: 'chat', graph: toolLoop() })] },
  env: model.env,
  storage: await newStorage(),
};
const api = useStack({ ...shared, part: 'api' });
useStack({ ...shared, part: 'worker' });

/** The model answers only once the reader has its first event. */
async function listenThrough(url: string) {
  const gate = newGate();
  model.play(() => gate.pass().then(() => 'One two three'));
  const { id } = await api.submit({ agent: 'chat', message: 'Count.' });
  const events = await followRun({ url, key: api.key }, id);
  await events.hears('status');
  gate.open();
  await events.over;
  return events.heard.filter(({ event }) => event !== 'status' && event !== 'comment');
}

const EXPECTED = [
  ...['One ', 'two ', 'three'].map((text) => ({ event: 'token', data: { text } })),
  { event: 'step' },
  { event: 'end', data: { reply: 'One two three' } },
];

test("carries a worker's tokens and steps to the readers of a separate API", async () => {
  expect(await listenThrough(api.url)).toMatchObject(EXPECTED);
});

test('sends the first event before the run ends, behind nginx with its defaults', async () => {
  const path = findProgram(['nginx'], ['/usr/sbin']);
  if (!path) throw new Error('nginx was not found. Install it: apt install nginx, or brew install nginx.');
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  const nginx = await startServer({
    path,
    args: () => ['-p', '.', '-c', 'nginx.conf', '-e', 'stderr'],
    url: (port) => `http://127.0.0.1:${port}`,
    prepare: (folder, port) =>
      writeFile(
        join(folder, 'nginx.conf'),
        `daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
         http { access_log off; ${folders.join(' ')}
           server { listen 127.0.0.1:${port}; location / { proxy_pass ${api.url}; } } }`,
      ),
    ready: /getrlimit/,
    crashSignal: 'SIGKILL',
  });
  expect(await listenThrough(nginx.url).finally(() => nginx.stop())).toMatchObject(EXPECTED);
});
