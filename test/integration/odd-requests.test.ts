import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { ListedRun } from '../../api/types.ts';
import { useFurnishedStack, type Furniture, type Operation } from '../support/furnished-stack.ts';
import { until } from '../support/until.ts';

const { stack, furnish, operations } = useFurnishedStack();

// None of these is an address: the only one that a webhook can be given is the test's own receiver.
const TEXTS = [
  [
    '',
    ' ',
    '\0',
    '\ud800',
    '😀',
    '%',
    '\\',
    "' OR 1=1 --",
    '<b>',
    '__proto__',
    'constructor',
    'a:b',
    'x'.repeat(5000),
    'line\r\nbreak',
  ],
  ['0', '-1', '1.5', '1e309', '99999999999999999999', '2147483648', '1.1', 'true', 'null'],
  ['0000-01-01T00:00:00Z', '9999-12-31T23:59:59-23:59', '2026-02-30T00:00:00Z', '00000000-0000-0000-0000-000000000000'],
].flat();
const VALUES = [
  ...TEXTS,
  null,
  true,
  0,
  -1,
  2 ** 31,
  2 ** 53,
  1e308,
  [],
  [null],
  {},
  { $type: 'DateTime', value: 'x' },
  { messages: [{}] },
  { n: '\0' },
  { log: ['\0'] },
];
const BROKEN_BODIES = ['{', '[]', 'null', '"text"', '{"__proto__":{"a":1}}', '{"a":1e999}', '\ufeff{}', '\0'];

/** A request that would be right, so that an odd part of it gets past the checks of the others. */
function rightParts(things: Furniture) {
  const { run, step, call, interrupt, approval, handoff, thread, key, webhook, delivery, url } = things;
  const ids: Record<string, string> = {
    runs: run,
    calls: call,
    effects: call,
    approvals: approval,
    handoffs: handoff,
    threads: thread,
    keys: key,
    webhooks: webhook,
    deliveries: delivery,
    memories: things.memory,
    users: 'owner',
    breakers: 'tool:pay',
    steps: step,
  };
  const fields: Record<string, unknown> = {
    agent: 'quick',
    stepId: step,
    interruptId: interrupt,
    value: 1,
    decision: 'approve',
    happened: true,
    name: 'n',
    role: 'viewer',
    url,
    expiresAt: '2999-01-01T00:00:00Z',
  };
  return { ids, fields };
}

function requestsTo({ method, path, parameters, requestBody }: Operation, things: Furniture) {
  const { ids, fields } = rightParts(things);
  const text = fc.constantFrom(...TEXTS);
  const some = <Value>(names: string[], value: fc.Arbitrary<Value>) =>
    names.length === 0 ? fc.constant({}) : fc.dictionary(fc.constantFrom(...names), value, { maxKeys: 2 });
  const named = (place: string) => parameters.filter((each) => each.in === place).map(({ name }) => name);
  const properties = Object.keys(requestBody?.content['application/json']?.schema.properties ?? {});
  const right = Object.fromEntries(properties.map((name) => [name, fields[name]]));
  const body = some(properties, fc.constantFrom(...VALUES)).map((odd) => JSON.stringify({ ...right, ...odd }));
  // Only an odd id may be erased or followed, or the first right request would end the rest, or never end.
  const needsOddId = method === 'DELETE' || path.endsWith('/events');
  const oddId = fc.oneof(
    text.filter((each) => each.trim() !== '').map((each) => encodeURIComponent(Buffer.from(each).toString())),
    fc.constant('%ff'),
  );
  return fc.record({
    path: (needsOddId
      ? oddId
      : fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, { arbitrary: oddId, weight: 1 })
    ).map((odd) => path.replace(/(\w+)\/\{\w+\}/g, (_all, kind: string) => `${kind}/${odd ?? ids[kind]}`)),
    query: some(
      named('query').filter((name) => name !== 'wait'),
      text,
    ).map((query) => new URLSearchParams(query).toString()),
    headers: some(
      named('header'),
      text.filter((each) => /^[ -~]*$/.test(each)),
    ),
    body:
      method === 'POST'
        ? fc.oneof({ arbitrary: body, weight: 6 }, { arbitrary: fc.constantFrom(...BROKEN_BODIES), weight: 1 })
        : fc.constant(undefined),
  });
}

test('no malformed or odd request to any route gives a 5xx, or leaves a run stuck', async () => {
  const things = await furnish();
  const statuses = new Set<number>();
  for (const operation of await operations()) {
    const requests = fc.sample(requestsTo(operation, things), {
      seed: 12,
      numRuns: operation.operationId === 'submitRun' ? 200 : 30,
    });
    for (const { path, query, headers, body } of requests) {
      const answer = await stack.send(operation.method, `${path}?${query}`, body, headers);
      statuses.add(answer.status);
      if (answer.status >= 400)
        expect([operation.method, path, query, body, answer.body.code]).not.toContain('INTERNAL');
      if (answer.status >= 400) expect(answer.headers.get('content-type')).toContain('application/problem+json');
    }
  }
  expect([...statuses].toSorted((a, b) => a - b)).toEqual([200, 201, 202, 400, 404, 409]);

  const isAtRest = ({ status, waitingFor }: ListedRun) =>
    (status !== 'queued' && status !== 'running') || waitingFor.length > 0;
  await until(async () => (await stack.list<ListedRun>('/v1/runs')).every(isAtRest));
  expect(stack.logs.filter(({ level }) => Number(level) >= 50)).toEqual([]);
}, 240_000);

test('names the methods that a path takes, and refuses an empty idempotency key', async () => {
  const allowed = async (path: string) => {
    const { status, headers } = await stack.send('PUT', path);
    return [status, headers.get('allow')];
  };
  expect(await allowed('/v1/runs')).toEqual([405, 'POST, GET']);
  expect(await allowed('/v1/runs/cancel')).toEqual([405, 'POST']);
  expect(await allowed('/v1/nothing')).toEqual([404, null]);
  expect((await stack.send('POST', '/v1/agents/quick/resume', {}, { 'idempotency-key': '' })).status).toBe(400);
});
