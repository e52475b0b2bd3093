import type { Recording } from 'holdpoint/testing';

export const SYSTEM = 'You run a library.';
export const SPECS = ['find_book', 'lend_book'].map((name) => ({
  function: { name, parameters: { type: 'object', properties: { title: { type: 'string' } } } },
}));

const user = (content: string) => ({ role: 'user', content }) as const;
const said = (content: string) => ({ role: 'assistant', content }) as const;
const result = (tool_call_id: string, content: string) => ({ role: 'tool', tool_call_id, content }) as const;
const calling = (...calls: [id: string, name: string, title: string][]) => ({
  role: 'assistant' as const,
  content: null,
  tool_calls: calls.map(([id, name, title]) => ({ id, function: { name, arguments: `{"title": "${title}"}` } })),
});
const recording = (id: string, ...messages: Recording['messages']): Recording => ({
  id,
  messages: [{ role: 'system', content: SYSTEM }, ...messages],
});

export const LOAN = recording(
  'with a greeting, parallel reads, a reused id and an unanswered last word',
  said('Welcome!'),
  user('Hello'),
  calling(['a', 'find_book', 'Emma'], ['b', 'find_book', 'Ulysses']),
  result('a', '{"copies": 1}'),
  result('b', ''),
  said('Emma is in.'),
  user('I will take it.'),
  calling(['a', 'lend_book', 'Emma']),
  result('a', 'Lent.'),
  said('It is yours.'),
  user('Bye'),
);

export const RECORDINGS = [
  LOAN,
  recording('with the same opening', user('Hello'), said('Good day.')),
  recording(
    'with empty ids, one call made twice, and a result at the end',
    user('Two copies, please.'),
    calling(['', 'lend_book', 'Emma'], ['', 'lend_book', 'Emma']),
    result('', 'Lent.'),
    result('', 'Error: none left'),
  ),
];
