import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { z } from 'zod';
import { askModel } from '../../engine/models/ask-model.ts';
import type { NewMessage } from '../../graph/messages.ts';
import { createModels } from '../../providers/create-models.ts';
import { ModelError } from '../../sdk/errors.ts';
import { validHistory } from '../../sdk/models/history.ts';
import { formatOf, isStrict } from '../../sdk/models/json-schema.ts';
import type { ModelRequest, ModelSettings } from '../../sdk/models/model.ts';

function ask(options: object, answers: (string | Error)[], settings: Record<string, ModelSettings> = {}) {
  const sent: { model: string; request: ModelRequest; key: string | undefined }[] = [];
  const models = createModels(settings, { model: 'test-model', baseUrl: 'http://127.0.0.1/v1' });
  const result = askModel(
    { messages: [{ role: 'user', content: 'Hi' }], ...options },
    models,
    async (model, request, key) => {
      const answer = answers[sent.push({ model: model.name, request, key }) - 1];
      if (typeof answer !== 'string') throw answer;
      return { id: 'answer', role: 'assistant', content: answer };
    },
  );
  return { result, sent };
}

const calling = (...ids: string[]): NewMessage => ({
  role: 'assistant',
  content: null,
  tool_calls: ids.map((id) => ({ id, type: 'function', function: { name: 'look', arguments: '{}' } })),
});
const result = (tool_call_id: string, content = 'found'): NewMessage => ({ role: 'tool', content, tool_call_id });
const user: NewMessage = { role: 'user', content: 'Hi' };

describe('the history', () => {
  test('passes unchanged when it is valid, even with an id reused or a result empty', () => {
    const history = [user, calling('a', 'b'), result('a'), result('b', ''), calling('a'), result('a', 'again')];
    expect(validHistory(history.map((message) => ({ ...message, id: 'ours', error: 'CODE' })))).toEqual(history);
  });

  test('has a late result moved to its call, a missing one admitted, and a stray one dropped', () => {
    expect(validHistory([result('x'), calling('a', 'b'), user, result('b'), result('b', 'twice')])).toEqual([
      calling('a', 'b'),
      result('a', expect.stringContaining('NO_RESULT') as never),
      result('b'),
      user,
    ]);
  });

  test('is valid and stable, whatever the node passed', () => {
    const id = fc.constantFrom('', 'a', 'b');
    const message = fc.oneof(
      fc.constant(user),
      id.map(result),
      fc.array(id, { maxLength: 3 }).map((ids) => calling(...ids)),
    );
    const property = fc.property(fc.array(message), (messages) => {
      const history = validHistory(messages);
      let due: string[] = [];
      for (const each of history) {
        expect(each.tool_call_id).toBe(due.shift());
        if (each.role === 'tool') continue;
        due = each.tool_calls?.map((call) => call.id) ?? [];
        expect(new Set(due.filter(Boolean)).size).toBe(due.length);
        expect(due.length > 0 || typeof each.content === 'string').toBe(true);
      }
      expect(due).toEqual([]);
      expect(validHistory(history)).toEqual(history);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('structured output', () => {
  const tree: z.ZodType = z.array(z.object({ note: z.string().optional(), children: z.lazy(() => tree) }));
  const tagged = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('a'), note: z.string().optional() }),
    z.object({ kind: z.literal('b'), note: z.string().nullable() }),
  ]);
  const fields = z.object({ a: z.coerce.number().optional(), b: z.int().default(3), c: z.email().nullable() });

  test.each<[string, z.ZodType, string, unknown]>([
    ['optional, defaulted and nullable fields', fields, '{"a":null,"b":null,"c":null}', { b: 3, c: null }],
    ['a root that is no object', z.enum(['yes', 'no']), '{"value":"yes"}', 'yes'],
    ['such a root without its wrapper', z.array(z.int()), '[1]', [1]],
    [
      'a union',
      z.array(tagged),
      '{"value":[{"kind":"a","note":null},{"kind":"b","note":null}]}',
      [{ kind: 'a' }, { kind: 'b', note: null }],
    ],
    [
      'a recursive root',
      tree,
      '{"value":[{"note":null,"children":[{"note":null,"children":[]}]}]}',
      [{ children: [{ children: [] }] }],
    ],
    ['thinking and a code fence', z.object({ n: z.int() }), '<think>Hm.</think>\n```json\n{"n":1}\n```', { n: 1 }],
  ])('handles %s, by a strict schema', async (_kind, schema, answer, value) => {
    const { result: parsed, sent } = ask({ schema }, [answer]);
    expect(await parsed).toStrictEqual(value);
    expect(sent[0]?.request.format).toMatchObject({ type: 'object', additionalProperties: false });
    expect(isStrict(sent[0]?.request.format ?? {})).toBe(true);
    expect(JSON.stringify(sent[0]?.request.format)).not.toMatch(/oneOf|default|"#"|pattern/);
  });

  test('requires every property, and lets an optional one be null', () => {
    expect(formatOf(z.object({ n: z.int().describe('Count').optional() }))).toEqual({
      type: 'object',
      additionalProperties: false,
      required: ['n'],
      properties: { n: { anyOf: [{ type: 'integer', description: 'Count' }, { type: 'null' }] } },
    });
  });

  test.each([z.record(z.string(), z.int()), z.tuple([z.int()]), z.unknown()])(
    'does not call schema %# strict',
    (part) => {
      expect(isStrict(formatOf(z.object({ part })))).toBe(false);
    },
  );

  test('is repaired once, by telling the model what was wrong', async () => {
    const { result: parsed, sent } = ask({ schema: z.object({ n: z.int() }), key: 'k' }, ['{"n":"one"}', '{"n":1}']);
    expect(await parsed).toEqual({ n: 1 });
    expect(sent.map(({ key }) => key)).toEqual(['k', 'k/repair']);
    expect(sent[1]?.request.messages.slice(1)).toEqual([
      { role: 'assistant', content: '{"n":"one"}' },
      { role: 'user', content: expect.stringContaining('n: Invalid input') },
    ]);
  });

  test('is repaired when a number in it would be read as another', async () => {
    const schema = z.object({ id: z.union([z.number(), z.string()]) });
    const { result: parsed, sent } = ask({ schema }, ['{"id":1830000000000000123}', '{"id":"1830000000000000123"}']);
    expect(await parsed).toEqual({ id: '1830000000000000123' });
    expect(sent[1]?.request.messages.at(-1)?.content).toContain('send it as text');
  });

  test('fails after the repair does', async () => {
    const { result: parsed, sent } = ask({ schema: z.object({}) }, ['Sure!', 'Sorry!', '{}']);
    await expect(parsed).rejects.toMatchObject({ code: 'INVALID_OUTPUT' });
    expect(sent).toHaveLength(2);
  });
});

describe('a backup', () => {
  const down = new ModelError('TIMEOUT', 'Too slow.', { transient: true });
  const circle = { default: { backup: 'second' }, second: { backup: 'third' }, third: { backup: 'default' } };

  test('answers after an outage or a spent quota, under a key of its own', async () => {
    const { result: answer, sent } = ask(
      { key: 'k' },
      [down, new ModelError('QUOTA_EXCEEDED', 'Spent.'), 'Hi'],
      circle,
    );
    expect(await answer).toMatchObject({ content: 'Hi' });
    expect(sent.map(({ key }) => key)).toEqual(['k', 'k/backup/second', 'k/backup/third']);
  });

  test('is asked once, even in a circle', async () => {
    const { result: answer, sent } = ask({}, [down, down, down, 'Hi'], circle);
    await expect(answer).rejects.toBe(down);
    expect(sent.map(({ model }) => model)).toEqual(['default', 'second', 'third']);
  });

  test('is not asked what the first model refused', async () => {
    const refusal = new ModelError('MODEL_REFUSED', 'No.');
    await expect(ask({}, [refusal, 'Hi'], circle).result).rejects.toBe(refusal);
  });
});

test('a model that is not set up gives an error that says what to set', async () => {
  await expect(ask({ model: 'fast' }, []).result).rejects.toMatchObject({ code: 'NO_MODEL' });
  await expect(askModel({ messages: [] }, new Map(), () => Promise.reject(new Error('Sent.')))).rejects.toThrow(
    'OPENAI_MODEL',
  );
});
