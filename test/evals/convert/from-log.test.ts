import { expect, test } from '@jest/globals';
import { defineAgent, defineTool, toolLoop, z } from 'holdpoint';
import { readRecordings, type Recording } from 'holdpoint/testing';
import { casesText } from '../../../cli/commands/cases.ts';
import { caseFromLog } from '../../../evals/convert/from-log.ts';
import { createModels } from '../../../providers/create-models.ts';
import { startModelServer } from '../../support/model-server.ts';
import { LOAN, RECORDINGS } from '../../testing/library.ts';
import { evaluate, failuresIn, saved, touched } from '../bank.ts';

function librarian(options = {}, ofFind = {}) {
  const tool = (name: string, more: object) =>
    defineTool({
      name,
      description: '',
      input: z.object({ title: z.string() }),
      run: () => touched.push(name),
      ...more,
    });
  const tools = [tool('find_book', ofFind), tool('lend_book', { effect: 'at-most-once', approval: true })];
  return defineAgent({ name: 'librarian', graph: toolLoop({ tools, ...options }) });
}

function convert(recordings: Recording[], agent = librarian(), name = 'log.yaml') {
  const warnings: string[] = [];
  const target = { agent, userId: undefined, warn: (message: string) => void warnings.push(message) };
  const drafts = recordings.flatMap((recording) => caseFromLog(recording, target) ?? []);
  return { file: saved(casesText(drafts, name), name), warnings };
}

test.each(['log.yaml', 'log.jsonl'])(
  'conversations saved as %s pass on the same code, and fail on other',
  async (name) => {
    const { file, warnings } = convert(RECORDINGS, librarian(), name);
    const report = await evaluate(file, { agents: [librarian()] });
    expect([warnings, failuresIn(report)]).toEqual([[], []]);
    expect(report.cases.map(({ trials }) => trials[0]?.turns.flatMap(({ calls }) => calls).length)).toEqual([3, 0, 2]);
    const hasty = await evaluate(file, { agents: [librarian({ maxTurns: 1 })] });
    expect(hasty.cases.map(({ passed }) => passed)).toEqual([false, true, false]);
  },
);

test('a live model may read and word as it likes, but must have the recorded effects', async () => {
  const { file } = convert([LOAN]);
  const call = (name: string, title: string) => ({ calls: [{ name, args: { title } }] });
  const lending = (title: string) => [
    call('find_book', 'Emma'),
    call('find_book', 'Emma'),
    'In.',
    call('lend_book', title),
    'Done.',
  ];
  const server = await startModelServer([...lending('Emma'), ...lending('Dune')]);
  const live = createModels(undefined, { baseUrl: server.url, model: 'any' });
  const report = await evaluate(file, { agents: [librarian()], live, repeat: 2 }).finally(() => server.close());
  expect(report.cases[0]?.trials.map(({ lines }) => lines.tools)).toEqual([true, false]);
  expect(server.requests[1]?.messages.at(-1)?.content).toBe('{"copies":1}');
});

test('says which calls and conversations cannot be played, and plays the rest', async () => {
  const calls = [
    ['find_book', '{"title'],
    ['burn_book', '{}'],
    ['find_book', '{"title":"#1: 007"}'],
  ] as const;
  const messages: Recording['messages'] = [
    { role: 'developer', content: 'Be brief.' },
    { role: 'user', content: 'order #12\r\n\u0000 退款' },
    { role: 'assistant', tool_calls: calls.map(([name, text]) => ({ id: '', function: { name, arguments: text } })) },
    ...calls.map(() => ({ role: 'tool' as const, tool_call_id: '', content: 'Error: no' })),
    { role: 'assistant', content: '007' },
  ];
  const agent = librarian({}, { output: z.object({ copies: z.int() }) });
  const { file, warnings } = convert(
    [
      { id: 'odd', messages },
      { id: 'mute', messages: messages.slice(0, 2) },
    ],
    agent,
  );
  expect(warnings).toEqual(
    [/odd: .*"find_book"/, /odd: .*"burn_book"/, /mute: Left out/].map((each) => expect.stringMatching(each)),
  );
  const report = await evaluate(file, { agents: [agent] });
  expect(failuresIn(report)).toEqual([]);
  expect(report.cases[0]?.trials[0]?.turns[0]?.action).toEqual({ message: messages[1]?.content });
});

test('a log may be lines of bare messages, or a JSON file of one conversation or many', async () => {
  const messages = [{ role: 'user', content: 'Hi' }];
  const read = (value: unknown, name: string, indent = 2) =>
    readRecordings(saved(JSON.stringify(value, null, indent), name));
  expect(await read(messages, 'log.jsonl', 0)).toEqual([{ id: 'line 1', messages }]);
  for (const whole of [messages, { messages }, [messages], [{ messages }]])
    expect(await read(whole, 'log.json')).toEqual([{ id: 'item 1', messages }]);
  await expect(read([{ messages }, {}], 'log.json')).rejects.toThrow(/^Item 2 of /);
});

test('a long conversation plays on an agent with a memory and a cache, with each answer as it was', async () => {
  const find = { id: 'c', function: { name: 'find_book', arguments: '{"title":"Emma"}' } };
  const messages = Array.from({ length: 12 }, (_, copies): Recording['messages'] => [
    { role: 'user', content: 'And now?' },
    { role: 'assistant', tool_calls: [find] },
    { role: 'tool', tool_call_id: 'c', content: JSON.stringify({ copies }) },
    { role: 'assistant', content: `${copies} in.` },
  ]).flat();
  const told = new Set<number>();
  const forModel = ({ copies }: { copies: number }) => told.add(copies).size;
  const agent = librarian({ memory: true }, { cache: { ttlMs: 60_000 }, forModel });
  const { file } = convert([{ id: 'long', messages }], agent);
  expect([failuresIn(await evaluate(file, { agents: [agent] })), told.size]).toEqual([[], 12]);
});
