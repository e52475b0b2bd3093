import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { clientOf } from '../../support/client.ts';
import { spawnHoldpoint } from '../../support/holdpoint-process.ts';
import { useScratchFolders } from '../../support/scratch-folder.ts';
import { embeddedStorage } from '../../support/storage.ts';
import { until } from '../../support/until.ts';

const folder = useScratchFolders()('project');
const storage = await embeddedStorage();
afterAll(() => storage.remove());
const save = (name: string, text: string) => writeFile(join(folder, name), text);

const CONFIG = `
  import { defineAgent, defineConfig, END, START, StateGraph, z } from 'holdpoint';
  import { word } from '../word.ts';
  const graph = new StateGraph({ waits: z.boolean().default(false), said: z.string().optional() })
    .addNode('say', async ({ waits }, ctx) => {
      if (waits) await ctx.interrupt('Now?');
      return { said: word + ' ' + process.env.WHOM };
    })
    .addEdge(START, 'say').addEdge('say', END).compile();
  export default defineConfig({ agents: [defineAgent({ name: 'greeter', graph })] });`;

test('a broken edit says why and changes nothing, and a good one reaches the runs that wait', async () => {
  await save('holdpoint.config.ts', CONFIG);
  await save('word.ts', "export const word = 'Hello';");
  await save('.env', 'WHOM=Ada');
  const watcher = spawnHoldpoint(['start', '--watch'], storage.env, folder);
  const { output } = watcher;
  const ready = async (count: number) => {
    const line = await until(() => output.stdout.match(/^\{.*"Ready\."\}$/gm)?.[count - 1], `start ${count}`, 60_000);
    return clientOf(JSON.parse(line).url);
  };
  try {
    const first = await ready(1);
    const waiting = await first.run({ agent: 'greeter', input: { waits: true } });

    await save('word.ts', "export { word } from '../new.ts';");
    await until(() => /new\.ts.*\n.*still running/.test(output.stderr), 'the cause', 60_000);
    expect((await first.run({ agent: 'greeter' })).output.said).toBe('Hello Ada');

    await save('.env', 'WHOM=Grace');
    await save('new.ts', "export const word = 'Welcome';");
    const second = await ready(2);
    await second.post(`/v1/runs/${waiting.id}/resume`, { interruptId: waiting.interrupts[0]?.id, value: true });
    expect((await second.ended(waiting.id)).output.said).toBe('Welcome Grace');
    expect(output.stdout.match(/Holdpoint is ready/g)).toHaveLength(1);
  } finally {
    await watcher.kill('SIGKILL');
  }
  // The output closes only once the process that served has ended too.
  await watcher.exited;
  expect(output.stdout.match(/Stopping/g)).toHaveLength(2);
}, 180_000);
