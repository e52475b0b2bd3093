import { beforeAll, expect, test } from '@jest/globals';
import { dropExpiredReceipts } from '../../runtime/requests/receipts.ts';
import { clientOf } from '../support/client.ts';
import { useFurnishedStack, type Furniture } from '../support/furnished-stack.ts';
import { personWith } from '../support/people.ts';

const { stack, furnish } = useFurnishedStack();
let things: Furniture;
beforeAll(async () => void (things = await furnish()));

const keyed = (key: string) => ({ 'idempotency-key': key });
const newKey = (name: string, key = name, by: Pick<typeof stack, 'send'> = stack) =>
  by.send<{ id: string; key: string; code: string }>('POST', '/v1/keys', { name, role: 'viewer' }, keyed(key));
const keysNamed = (name: string) => stack.runtime.db.apiKey.count({ where: { name } });

test('makes one key of ten requests that arrive together, and gives each its secret', async () => {
  const answers = await Promise.all(Array.from({ length: 10 }, () => newKey('ten')));
  const { body } = answers[0]!;
  expect(answers).toMatchObject(answers.map(() => ({ status: 201, body })));
  expect(await keysNamed('ten')).toBe(1);
  expect(await clientOf(stack.url, body.key).get('/v1/me')).toMatchObject({ name: 'ten' });

  const stored = (await stack.runtime.db.receipt.findMany()).flatMap(({ answer }) => answer!.split('.'));
  expect(stored.map((part) => part + Buffer.from(part, 'base64url').toString()).join()).not.toContain(body.key);
});

test('refuses a key with another body, frees one that was refused, and keeps people apart', async () => {
  await newKey('first', 'shared');
  expect((await newKey('second', 'shared')).body.code).toBe('IDEMPOTENCY_KEY_REUSED');
  expect((await newKey('second', 'shared', await personWith(stack, 'admin', 'other admin'))).status).toBe(201);

  const misspelt = { name: 'third', role: 'viewer', tenant: 'DEFAULT' };
  expect((await stack.send('POST', '/v1/keys', misspelt, keyed('third'))).status).toBe(409);
  expect((await newKey('third')).status).toBe(201);
});

test('does not repeat a change whose process died before it answered', async () => {
  await newKey('died');
  await stack.runtime.db.receipt.updateMany({ data: { answer: null } });
  expect(await newKey('died')).toMatchObject({ status: 409, body: { code: 'ALREADY_RECEIVED' } });
  expect(await keysNamed('died')).toBe(1);
});

test('answers a repeat of each of the desk’s writes as it answered the first', async () => {
  const { run, step, approval, interrupt, handoff, url } = things;
  const reply = [`/v1/handoffs/${handoff}/replies`, { message: 'Hello' }] as const;
  const writes = [
    [`/v1/runs/${run}/fork`, { stepId: step }],
    [`/v1/approvals/${approval}/decisions`, { decision: 'approve' }],
    [`/v1/runs/${run}/resume`, { interruptId: interrupt, value: 1 }],
    ['/v1/webhooks', { url }],
    reply,
    [`/v1/handoffs/${handoff}/release`, {}],
  ] as const;
  for (const [path, body] of writes) {
    const first = await stack.post(path, body, keyed('once'));
    expect([path, (await stack.post(path, body, keyed('once'))).id]).toEqual([path, first.id]);
  }
  await stack.post(...reply, keyed('once'));
  expect((await stack.send('POST', ...reply, keyed('late'))).body.code).toBe('HANDOFF_RELEASED');
  expect(await stack.runtime.db.auditRecord.count({ where: { action: 'message.posted' } })).toBe(1);
});

test('keeps no answer past an erasure, and no key past its time', async () => {
  await newKey('erased');
  const { threadId } = await stack.run({ agent: 'quick', message: 'Hi' });
  await stack.send('DELETE', `/v1/threads/${threadId}`);
  expect((await newKey('erased')).body.code).toBe('ALREADY_RECEIVED');

  await stack.runtime.db.receipt.updateMany({ data: { expiresAt: new Date(0) } });
  await stack.runtime.writer.statement('upkeep', (write) => dropExpiredReceipts(write, 100));
  expect((await newKey('erased')).status).toBe(201);
});
