import { expect, test } from '@jest/globals';
import { defineTool, z, type Message } from 'holdpoint';
import { closingResults } from '../../../engine/step/closing-results.ts';
import { unansweredCalls } from '../../../sdk/tool-loop/history.ts';

const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({}),
  effect: 'at-most-once',
  run: () => 'paid',
});
const asking = (id: string, ...callIds: string[]): Message => ({
  id,
  role: 'assistant',
  content: null,
  tool_calls: callIds.map((each) => ({ id: each, type: 'function', function: { name: 'pay', arguments: '{}' } })),
});
const answer: Message = { id: 'r', role: 'tool', tool_call_id: 'a', content: 'paid' };

test('finds open calls by their place, though ids repeat and a fallback reply follows', () => {
  const history: Message[] = [
    asking('old', 'a'),
    answer,
    asking('new', 'a', 'a'),
    answer,
    { id: 'f', role: 'assistant', content: 'Sorry.' },
  ];
  expect(unansweredCalls(history).map(({ key }) => key)).toEqual(['new#1']);
  expect(unansweredCalls(history.slice(0, 2))).toEqual([]);
});

test.each<[string, object | undefined, RegExp]>([
  ['finished', { status: 'succeeded', result: 'paid' }, /^paid$/],
  [
    'finished as edited',
    { status: 'succeeded', result: 'paid', args: {}, approval: { status: 'approved', args: { n: 1 } } },
    /{"n":1}.*\npaid/,
  ],
  ['was refused', { status: 'failed', error: { code: 'NO_FUNDS', message: 'No.' } }, /NO_FUNDS/],
  ['may have happened', { status: 'unknown' }, /OUTCOME_UNKNOWN/],
  ['waited for approval', { status: 'pending' }, /CANCELLED.*was not run/],
  ['was never reached', undefined, /CANCELLED.*was not run/],
])('tells the truth about a call that %s', (_fate, call, told) => {
  const history = [asking('m', 'a')];
  const recorded = new Map(call && [['m#0', { name: 'pay', result: null, error: null, ...call } as never]]);
  const closing = closingResults(history, recorded, new Map([['pay', pay]]));
  expect(closing).toMatchObject([{ role: 'tool', tool_call_id: 'a', content: expect.stringMatching(told) }]);
  expect(unansweredCalls([...history, ...(closing as Message[])])).toEqual([]);
});
