import { expect, test } from '@jest/globals';
import { defineAgent, END, messages, START, StateGraph, toolLoop, z } from 'holdpoint';
import type { Fields } from '../../graph/fields.ts';
import { firstRequest } from '../../runtime/agents/first-request.ts';

function requestFor(fields: Fields, options = {}) {
  const graph = new StateGraph(fields)
    .addNode('work', () => {})
    .addEdge(START, 'work')
    .addEdge('work', END)
    .compile();
  return firstRequest(defineAgent({ name: 'own', graph, ...options }));
}

test('a conversation gets a message, and a user if it needs one', () => {
  expect(firstRequest(defineAgent({ name: 'chat', graph: toolLoop({}), requiresUser: true }))).toEqual({
    body: { agent: 'chat', userId: 'someone', message: 'Hello' },
    isValid: true,
  });
});

test('each field that needs a value gets one that fits', () => {
  const { body, isValid } = requestFor({
    order: z
      .string()
      .regex(/^A\d$/)
      .meta({ examples: ['A1'] }),
    lines: z.array(z.object({ count: z.int().gt(9), note: z.string().optional() })).min(1),
    to: z.email(),
    currency: z.string().length(3),
    share: z.number().min(0).max(0.5),
    kind: z.enum(['repair', 'exchange']).nullable(),
    tries: z.int().default(0),
    messages: messages(),
  });
  expect(isValid).toBe(true);
  expect(body.input).toMatchObject({ order: 'A1', lines: [{ count: 10 }], messages: [{ role: 'user' }] });
  expect(body.input).not.toHaveProperty('tries');
});

test('sets only what the agent declares as its input', () => {
  const { body } = requestFor({ city: z.string(), result: z.string(), messages: messages() }, { input: ['city'] });
  expect(body).toEqual({ agent: 'own', input: { city: 'example' } });
});

test('knows when its guess would be refused', () => {
  expect(requestFor({ order: z.string().regex(/^A\d$/) }).isValid).toBe(false);
});
