import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { defineAgent, defineTool, toolLoop, z, type Tool } from 'holdpoint';
import { readRecordings, recordedTools, startReplay, testKit, type Recording } from 'holdpoint/testing';
import { createModels } from '../../providers/create-models.ts';
import { LOAN, RECORDINGS, SPECS, SYSTEM } from './library.ts';

let replay: Awaited<ReturnType<typeof startReplay>>;
let find: Tool;
let lend: Tool;

beforeAll(async () => {
  replay = await startReplay();
  [find, lend] = recordedTools(SPECS, { url: replay.url, writes: (name) => name === 'lend_book' }) as [Tool, Tool];
});
afterAll(() => replay.close());

function play(recording: Recording, options: Parameters<typeof toolLoop>[0] = {}) {
  const graph = toolLoop({ system: SYSTEM, tools: [find, lend], ...options });
  const model = createModels(undefined, { baseUrl: replay.url, model: 'recorded' }).get('default');
  const kit = testKit(defineAgent({ name: 'librarian', graph }), { model });
  return replay.play(recording, async (userId, messages) => {
    const run = await kit.run({ userId, threadKey: 'replay', input: { messages } });
    while (run.approvals.length > 0) await run.approve();
    return run.reply;
  });
}

const lendingBy = (run: Parameters<typeof defineTool>[0]['run']) => ({
  tools: [find, defineTool({ name: 'lend_book', description: '', input: z.looseObject({}), run })],
});

test('an agent that does as recorded passes, with all the recordings played at once', async () => {
  expect(await Promise.all(RECORDINGS.map((recording) => play(recording)))).toMatchObject([
    { faults: [], replies: 2, calls: 3 },
    { faults: [], replies: 1, calls: 0 },
    { faults: [], replies: 0, calls: 2 },
  ]);
});

test.each<[string, () => Parameters<typeof toolLoop>[0], RegExp]>([
  ['another prompt', () => ({ system: 'You run a shop.' }), /Message 1 differs. Recorded: .*library.* Now: .*shop/],
  [
    'another result',
    () => lendingBy(async (args, ctx) => `${String(await lend.definition.run(args as never, ctx))}!`),
    /Message 10 differs/,
  ],
  ['a call that is skipped', () => lendingBy(() => 'Lent.'), /lend_book .* never ran/],
  [
    'other arguments',
    () => lendingBy((_args, ctx) => lend.definition.run({ title: 'Dune' } as never, ctx)),
    /not in the recording/,
  ],
  [
    'a call made twice',
    () => lendingBy((args, ctx) => Promise.all([1, 2].map(() => lend.definition.run(args as never, ctx)))),
    /ran twice/,
  ],
])('an agent that strays by %s fails, and the fault says where', async (_how, options, fault) => {
  expect((await play(LOAN, options())).faults[0]).toMatch(fault);
});

test('another reply fails, and so does a run that throws or a recording with nothing to play', async () => {
  expect((await replay.play(LOAN, async () => 'Emma is out.')).faults).toEqual([
    expect.stringContaining('Reply 1 differs'),
  ]);
  expect((await replay.play(LOAN, () => Promise.reject(new Error('Failed.')))).faults).toEqual(['Failed.']);
  expect((await play({ id: 'empty', messages: [] })).faults).toHaveLength(1);
});

test('a file of recordings may hold nulls and blank lines, and a bad line is named', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'recordings-'));
  const path = join(folder, 'talks.jsonl');
  const good = '\uFEFF{"id":null,"messages":[{"role":"assistant","content":"Hi","tool_calls":null}]}\r\n\r\n';
  await writeFile(path, good);
  expect(await readRecordings(path)).toEqual([{ id: 'line 1', messages: [{ role: 'assistant', content: 'Hi' }] }]);
  await writeFile(path, `${good}{"messages":[{"role":"robot"}]}`);
  await expect(readRecordings(path)).rejects.toThrow(/Line 3 .* messages\.0\.role/);
  await rm(folder, { recursive: true });
});
