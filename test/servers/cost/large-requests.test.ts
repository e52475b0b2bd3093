import { expect, jest, test } from '@jest/globals';
import { cardNumbers, defineAgent, END, messages, patterns, START, StateGraph, z } from 'holdpoint';
import { useStack } from '../../support/stack.ts';

const graph = new StateGraph({ messages: messages(), given: z.unknown().default(null) })
  .addNode('work', () => ({}))
  .addEdge(START, 'work')
  .addEdge('work', END)
  .compile();
const guardrails = { input: [cardNumbers(), patterns(['darn'])] };
const stack = useStack({ config: { agents: [defineAgent({ name: 'reader', graph, guardrails })] } });

async function stored(message: string): Promise<string> {
  const { input } = await stack.submit({ agent: 'reader', message });
  return (input.messages as [{ content: string }])[0].content;
}

test('finds the card in a 3.9 MB table without running a pattern for each number', async () => {
  const table = '17 90 8 '.repeat(490_000);
  const exec = Reflect.get(RegExp.prototype, 'exec');
  let matches = 0;
  // Jest's spies would keep every argument.
  Reflect.set(RegExp.prototype, 'exec', function (this: RegExp, text: string) {
    matches++;
    return exec.call(this, text);
  });
  const content = await stored(`${table}4242 4242 4242 4242`).finally(() =>
    Reflect.set(RegExp.prototype, 'exec', exec),
  );
  expect(content === `${table}[redacted]`).toBe(true);
  expect(matches).toBeLessThan(10_000);
});

test('masks a text whole, in place of making most of a million masks', async () => {
  expect((await stored('darn '.repeat(780_000))).slice(0, 30)).toBe('[redacted]');
});

test('refuses too many values before it parses them, and does not count what is inside strings', async () => {
  const body = (given: string) => `{"agent":"reader","input":{"given":${given}}}`;
  const tooMany = body(`[${'{},'.repeat(1_300_000)}0]`);
  const parse = jest.spyOn(JSON, 'parse');
  const refused = await stack.send('POST', '/v1/runs', tooMany);
  const wasParsed = parse.mock.calls.some(([text]) => text === tooMany);
  parse.mockRestore();
  expect([refused.status, refused.body.detail, wasParsed]).toEqual([400, expect.stringContaining('50000'), false]);

  for (const given of [`[${'0,'.repeat(49_000)}0]`, JSON.stringify('\\",{['.repeat(100_000))])
    expect((await stack.send('POST', '/v1/runs', body(given))).status).toBeLessThan(300);
});
