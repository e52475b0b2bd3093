import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { afterAll, expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import type { AuditView, PlacedCall, RunView } from '../../api/types.ts';
import { sealed } from '../support/audit.ts';
import { clientOf } from '../support/client.ts';
import { spawnHoldpoint } from '../support/holdpoint-process.ts';
import { startModelServer } from '../support/model-server.ts';
import { startStack, useStack } from '../support/stack.ts';
import { isOnServers, newStorage } from '../support/storage.ts';
import { teller, tellerConfig } from '../support/teller.ts';

const SECRET = 'the-audit-secret';
const model = await startModelServer(() => 'Hello.');
afterAll(() => model.close());
const config = tellerConfig({
  think: (ctx, content) => ctx.model({ messages: [{ role: 'user', content }] }),
  ask: (ctx) => ctx.interrupt('Sure?'),
});
const env = { HOLDPOINT_AUDIT_SECRET: SECRET, HOLDPOINT_LEASE_MS: '3000' };
const stack = useStack({
  config,
  env: { ...env, OPENAI_BASE_URL: model.url, OPENAI_MODEL: 'scripted', OPENAI_API_KEY: 'the-model-key' },
});

async function person(name: string, role = 'admin', tenant = 'default') {
  const { id, key } = await stack.post<{ id: string; key: string }>('/v1/keys', { name, role, tenant });
  return { id, ...clientOf(stack.url, key) };
}

const lines = (records: AuditView[]) => records.map(({ actor, action }) => `${actor} ${action}`);
const search = async (query: string) => lines(await stack.list<AuditView>(`/v1/audit?${query}`));

test('records every kind of change with its author, and no secret', async () => {
  const ann = await person('ann');
  const [paid, asked, wired, failed] = (await Promise.all(
    ['pay', 'ask', 'wire', 'fail', 'think', 'look', 'handOff'].map((task) => ann.run(teller(task))),
  )) as [RunView, RunView, RunView, RunView];
  await ann.decide((await ann.pendingApproval(paid.id)).id, 'approve');
  await ann.ended(paid.id);
  const stepId = (await ann.steps(paid.id))[0]?.id;
  const fork = await ann.post<RunView>(`/v1/runs/${paid.id}/fork`, { stepId, update: { note: 'edited' } });
  await ann.pendingApproval(fork.id);
  await ann.post(`/v1/runs/${fork.id}/cancel`);
  await ann.post(`/v1/runs/${asked.id}/resume`, { interruptId: asked.interrupts[0]?.id, value: true });
  await ann.post(`/v1/effects/${wired.waitingFor[0]?.id}/resolution`, { happened: false });
  await ann.post(`/v1/runs/${failed.id}/retry`);
  const [handoff] = await ann.list<PlacedCall>('/v1/handoffs');
  await ann.post(`/v1/handoffs/${handoff?.id}/replies`, { message: 'Hello.' });
  await ann.post(`/v1/handoffs/${handoff?.id}/release`);
  for (const action of ['open', 'reset']) await ann.post(`/v1/breakers/tool:wire/${action}`);
  await stack.send('DELETE', `/v1/keys/${ann.id}`);

  const trail = await stack.list<AuditView>('/v1/audit');
  const by = (actor: string, actions: string) => actions.split(' ').map((action) => `${actor} ${action}`);
  const expected = [
    ...by('person:admin', 'key.created key.revoked'),
    ...by(
      'person:ann',
      'run.submitted run.forked run.retried run.cancel_requested approval.approved approval.withdrawn',
    ),
    ...by(
      'person:ann',
      'interrupt.answered effect.resolved message.posted handoff.released breaker.opened breaker.closed',
    ),
    ...by('node:work', 'step.succeeded step.failed interrupt.asked handoff.opened'),
    ...by('tool:pay', 'approval.requested tool.started tool.succeeded'),
    ...by('system', 'run.succeeded run.failed run.cancelled'),
    'tool:look tool.succeeded',
    'tool:wire tool.unknown',
    'model:default model.succeeded',
  ];
  expect(expected.filter((line) => !lines(trail).includes(line))).toEqual([]);
  expect(trail.find(({ action }) => action === 'run.forked')?.detail.update).toEqual({ note: 'edited' });
  const posted = trail.find(({ action }) => action === 'message.posted');
  expect(new Set(trail.filter(({ isPost }) => isPost).map(({ runId }) => runId))).toEqual(new Set([posted?.runId]));
  expect(await sealed(stack)).toMatchObject({ ok: true, signedFrom: '1' });
  for (const secret of [SECRET, ann.key, stack.key, 'the-model-key'])
    expect(JSON.stringify([trail, stack.logs])).not.toContain(secret);
});

test('searches by run, actor, tool and time, in either order', async () => {
  const bob = await person('bob', 'approver');
  const run = await stack.run(teller('pay', 'a NUL \0 in the arguments'));
  await bob.decide((await stack.pendingApproval(run.id)).id, 'approve');
  await stack.ended(run.id);

  expect(await search('actor=person:bob')).toEqual(['person:bob approval.approved']);
  expect(await search(`runId=${run.id}&tool=look`)).toEqual([]);
  expect(await search(`runId=${run.id}&tool=pay`)).toEqual([
    'tool:pay approval.requested',
    'person:bob approval.approved',
    'tool:pay tool.started',
    'tool:pay tool.succeeded',
  ]);
  const trail = await stack.audit(run.id);
  const { at } = trail.find(({ actor }) => actor === 'person:bob') as AuditView;
  expect(await search(`runId=${run.id}&from=${at}`)).toEqual(lines(trail.filter((each) => each.at >= at)));
  expect(await search(`runId=${run.id}&to=${at}`)).toEqual(lines(trail.filter((each) => each.at < at)));
  expect(await search(`runId=${run.id}&order=desc&cursor=${trail[2]?.id}`)).toEqual(
    lines(trail.slice(0, 2)).toReversed(),
  );
  expect(await search('to=0000-01-01')).toEqual([]);
  expect((await stack.send('GET', '/v1/audit?from=yesterday')).body.detail).toContain('must be a time');
});

test('exports all of one tenant’s records, as JSON Lines and as CSV that holds no formula', async () => {
  const eve = await person('eve', 'viewer', 'other');
  const texts = ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', 'a;=1', 'a,"b"\n=1', '退款'];
  const data = Array.from({ length: 450 }, (_, n) => {
    const text = texts[n % texts.length] as string;
    return { tenant: 'other', actor: text, action: 'test', detail: { text } };
  });
  await stack.runtime.db.auditRecord.createMany({ data });
  const listed = await eve.list<AuditView>('/v1/audit?action=test');
  const download = (name: string) =>
    fetch(`${eve.url}/v1/audit/${name}`, { headers: { authorization: `Bearer ${eve.key}` } });

  const jsonLines = (await (await download('export.jsonl')).text()).trimEnd().split('\n');
  expect(jsonLines.map((line) => JSON.parse(line))).toEqual([
    expect.objectContaining({ action: 'key.created' }),
    ...listed,
  ]);

  const csv = await download('export.csv?action=test');
  expect(csv.headers.get('content-type')).toBe('text/csv; charset=utf-8');
  const rows = parse<Record<string, string>>(await csv.text(), { columns: true });
  expect(rows.map(({ detail }) => JSON.parse(detail as string))).toEqual(data.map(({ detail }) => detail));
  expect(rows.flatMap((row) => Object.values(row)).filter((cell) => /^[=+\-@\t\r]/.test(cell))).toEqual([]);
  expect(rows.slice(5, 8).map(({ actor }) => actor)).toEqual(texts.slice(5));
  expect((await sealed(stack)).ok).toBe(true);
});

async function holdpoint(args: string[], settings: Record<string, string>) {
  const { exited, output } = spawnHoldpoint(['audit', ...args], settings);
  return { code: (await exited).code, text: output.stdout + output.stderr };
}

test('the command verifies beside a server, or says how to', async () => {
  expect(await holdpoint(['verify'], { ...stack.storage.env, ...env })).toEqual(
    isOnServers
      ? { code: 0, text: expect.stringMatching(/^OK\./) }
      : { code: 1, text: expect.stringContaining('GET /v1/audit/verification') },
  );
});

test('the command finds nothing right with a database that is not there', async () => {
  const HOLDPOINT_DATA_DIR = `${tmpdir()}/${randomUUID()}`;
  expect(await holdpoint(['verify'], { HOLDPOINT_DATA_DIR })).toEqual({
    code: 1,
    text: expect.stringContaining('no database'),
  });
});

test('the command prints a head, changes the secret, and names an edited record', async () => {
  const storage = await newStorage();
  const first = await startStack({ config, env, storage });
  await first.run(teller('look')).finally(() => first.stop());
  const { code, text } = await holdpoint(['verify'], { ...storage.env, ...env });
  expect({ code, text }).toEqual({ code: 0, text: expect.stringContaining('Unsealed: 0 records') });
  const head = /^Head: +(\S+)$/m.exec(text)?.[1] as string;

  const changed = { ...storage.env, HOLDPOINT_AUDIT_SECRET: 'another secret' };
  await expect(startStack({ config, env: changed, storage })).rejects.toThrow('holdpoint audit rekey');
  expect((await holdpoint(['rekey'], changed)).code).toBe(0);
  const second = await startStack({ config, env: changed, storage });
  try {
    expect(await second.get(`/v1/audit/verification?head=${head}`)).toMatchObject({ ok: true });
    await second.runtime.db.auditRecord.update({ where: { id: 2 }, data: { actor: 'person:someone' } });
  } finally {
    await second.stop();
  }
  expect(await holdpoint(['verify', '--head', head], changed)).toEqual({
    code: 1,
    text: expect.stringMatching(/^FAILED\. Record 2 was edited/),
  });
  await storage.remove();
}, 120_000);
