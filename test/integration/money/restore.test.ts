/** One story: runs wait, a backup is made, they go on and pay, the backup is restored, and they go on again. */
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { defineAgent, defineTool, toolLoop, ToolError, z, type Context, type Tool, type ToolContext } from 'holdpoint';
import { backUp } from '../../support/backups.ts';
import { spawnHoldpoint } from '../../support/holdpoint-process.ts';
import { startModelServer } from '../../support/model-server.ts';
import { oneNodeAgent } from '../../support/one-node-agent.ts';
import { lineAgent } from '../../support/small-agents.ts';
import { startStack, type Stack } from '../../support/stack.ts';
import { newStorage, type Storage } from '../../support/storage.ts';
import { until } from '../../support/until.ts';

const sends: { order: string; key: string; attempt: number }[] = [];
const keysOf = (order: string) => sends.filter((send) => send.order === order).map(({ key }) => key);

const toolOf = (name: string, options: object) =>
  defineTool({
    name,
    description: '',
    input: z.object({ order: z.string() }),
    run: ({ order }, { idempotencyKey: key, attempt }) => (sends.push({ order, key, attempt }), 'paid'),
    ...options,
  });
const pay = toolOf('pay', { effect: 'idempotent' });
const wire = toolOf('wire', { effect: 'at-most-once' });
const signed = toolOf('signed', { effect: 'idempotent', approval: true });
const brief = toolOf('brief', { effect: 'idempotent', retry: { forMs: 1 } });
const careful = toolOf('careful', {
  effect: 'idempotent',
  check: ({ order }: { order: string }) => keysOf(order).length > 0 && Promise.reject(new ToolError('PAID', 'Paid.')),
});
const edited = toolOf('edited', { effect: 'idempotent', approval: { editable: true } });
const stubborn = toolOf('stubborn', {
  effect: 'idempotent',
  run({ order }: { order: string }, { idempotencyKey: key, attempt }: ToolContext) {
    sends.push({ order, key, attempt });
    if (attempt > 1) throw new ToolError('REUSED', 'Known key.', { transient: true, retryAfterMs: Infinity });
  },
});
/** By the name of a list, the orders that are due. A test changes it between the backup and the restore. */
const due = { loop: ['a', 'b'], keyed: ['c', 'd'], lone: ['e'] };
const listDue = toolOf('list_due', { run: ({ order }: { order: keyof typeof due }) => due[order] });
const tools = [pay, wire, signed, brief, careful, edited, stubborn, listDue];

const calling = (ctx: Context, key: string) => {
  const [name, order] = key.split(':');
  return ctx.call(tools.find((tool) => tool.name === name) as Tool, { order });
};
const config = {
  agents: [
    // Its second step, with its random id, is made only after the backup.
    lineAgent(
      'later',
      {
        ask: async (_state, ctx) => ({ log: [await ctx.interrupt('Go?')] }),
        act: async ({ key }, ctx) => ({ log: [await calling(ctx, key)] }),
      },
      { tools },
    ),
    oneNodeAgent('now', (ctx, key) => calling(ctx, key as string), tools),
    oneNodeAgent(
      'parent',
      async (ctx, given) => (await ctx.interrupt('Go?'), ctx.startRun({ agent: 'now', input: { given } })),
    ),
    oneNodeAgent('sleeper', async (ctx) => (await ctx.sleep(3_600_000), ctx.call(wire, { order: 'slept' })), tools),
    oneNodeAgent(
      'payday',
      async (ctx, list) => {
        await ctx.interrupt('Go?');
        for (const order of (await ctx.call(listDue as Tool, { order: list })) as string[])
          await ctx.call(pay, { order }, list === 'keyed' ? { key: order } : {});
      },
      tools,
    ),
    oneNodeAgent(
      'per-event',
      async (ctx) => {
        for (let n = 0; n < 2; n++)
          await ctx.call(pay, { order: (await ctx.waitForEvent('due', { key: 'k' })) as string });
      },
      tools,
    ),
    defineAgent({ name: 'loop', graph: toolLoop({ tools: [pay] }) }),
  ],
};

const model = await startModelServer(({ messages }) =>
  messages.at(-1)?.role === 'tool' ? 'Done.' : { calls: [{ name: 'pay', args: { order: 'looped' } }] },
);

let storage: Storage;
let stack: Stack;
let printed: string;
const runs: Record<string, string> = {};

const restart = async (between: () => Promise<unknown>) => {
  await stack.stop();
  await between();
  stack = await startStack({ config, storage, env: model.env });
};
async function goOn(name: string) {
  const { id, interrupts } = await stack.read(runs[name]!);
  await stack.post(`/v1/runs/${id}/resume?wait=30`, { interruptId: interrupts[0]?.id, value: 'go' });
}
const sendDue = (data: string) => stack.post('/v1/events', { name: 'due', key: 'k', data });
const submitWithKey = () => stack.run({ agent: 'loop', message: 'Pay.' }, { 'idempotency-key': 'chat-1' });
const childOf = async (name: string) => ((await stack.ended(runs[name]!)).output.result as { id: string }).id;
const heldEffect = (id: string) =>
  until(async () => (await stack.read(id)).waitingFor.find(({ kind }) => kind === 'effect')?.id, 'a held effect');
const resolve = async (id: string, resolution: object) =>
  stack.post(`/v1/effects/${await heldEffect(id)}/resolution`, resolution);

beforeAll(async () => {
  storage = await newStorage();
  stack = await startStack({ config, storage, env: model.env });
  const later = ['pay:again', 'wire:wired', 'wire:untouched', 'brief:forgotten', 'careful:checked', 'stubborn:reused'];
  for (const key of later) runs[key] = (await stack.run({ agent: 'later', input: { key } })).id;
  for (const given of ['pay:child', 'wire:wired child'])
    runs[given] = (await stack.run({ agent: 'parent', input: { given } })).id;
  runs.signed = (await stack.run({ agent: 'now', input: { given: 'signed:signed' } })).id;
  runs.cancelled = (await stack.run({ agent: 'now', input: { given: 'signed:cancelled' } })).id;
  runs.edited = (await stack.run({ agent: 'now', input: { given: 'edited:asked' } })).id;
  for (const given of Object.keys(due)) runs[given] = (await stack.run({ agent: 'payday', input: { given } })).id;
  runs.early = (await stack.run({ agent: 'later', input: { key: 'pay:early' } })).id;
  runs.perEvent = (await stack.run({ agent: 'per-event' })).id;
  runs.sleeper = (await stack.run({ agent: 'sleeper' })).id;

  let restore!: () => Promise<void>;
  await restart(async () => (restore = await backUp(storage)));
  for (const name of [...later, 'pay:child', 'wire:wired child']) if (name !== 'wire:untouched') await goOn(name);
  for (const id of [runs.signed, runs.cancelled]) await stack.decide((await stack.pendingApproval(id)).id, 'approve');
  for (const name of Object.keys(due)) await goOn(name);
  await submitWithKey();
  await sendDue('first event');
  await until(() => sends.length === 16, 'all to have paid');

  await restart(async () => {
    await restore();
    const command = spawnHoldpoint(['restored'], storage.env);
    expect([(await command.exited).code, command.output.stderr]).toEqual([0, '']);
    printed = command.output.stdout;
  });
}, 180_000);

afterAll(async () => {
  await stack.stop();
  await Promise.all([storage.remove(), model.close()]);
});

const expectSameKeyTwice = (order: string) => expect(keysOf(order)).toEqual([keysOf(order)[0], keysOf(order)[0]]);

test('the command counts the runs that could have gone on, which one that still sleeps could not', () => {
  expect(printed).toContain('further since then: 16.');
});

test('an effect of a step that is made again has the same key, and is told that it may have been sent', async () => {
  await goOn('pay:again');
  expect((await stack.ended(runs['pay:again']!)).status).toBe('succeeded');
  expectSameKeyTwice('again');
  expect(sends.filter(({ order }) => order === 'again').map(({ attempt }) => attempt)).toEqual([1, 2]);
});

test('so has an effect of a child run that is made again', async () => {
  await goOn('pay:child');
  await stack.ended(await childOf('pay:child'));
  expectSameKeyTwice('child');
});

test("so has a tool loop's, in a lost run that is submitted again with its Idempotency-Key", async () => {
  expect((await submitWithKey()).reply).toBe('Done.');
  expectSameKeyTwice('looped');
});

test('a payment for an event that comes again in another place waits for a person', async () => {
  await sendDue('second event');
  await sendDue('first event');
  await heldEffect(runs.perEvent!);
  expect(keysOf('first event')).toHaveLength(1);
});

test('an at-most-once effect waits for a person, and is not sent if it had happened', async () => {
  const id = runs['wire:wired']!;
  await goOn('wire:wired');
  expect(await stack.get(`/v1/calls/${await heldEffect(id)}`)).toMatchObject({ error: { code: 'RESTORED' } });
  await resolve(id, { happened: true, result: 'paid' });
  expect([(await stack.ended(id)).output.log, keysOf('wired').length]).toEqual([['go', 'paid'], 1]);
});

test('it is sent once the person says that it had not', async () => {
  await goOn('wire:untouched');
  await resolve(runs['wire:untouched']!, { happened: false });
  expect([(await stack.ended(runs['wire:untouched']!)).status, keysOf('untouched').length]).toEqual(['succeeded', 1]);
});

test("a child run's waits too", async () => {
  await goOn('wire:wired child');
  await heldEffect(await childOf('wire:wired child'));
  expect(keysOf('wired child')).toHaveLength(1);
});

test.each([
  ['whose key the other side may have forgotten', 'brief:forgotten'],
  ['whose check sees the payment that the backup lacks', 'careful:checked'],
])('an idempotent effect %s waits for a person', async (_which, name) => {
  await goOn(name);
  await heldEffect(runs[name]!);
  expect(keysOf(name.split(':')[1]!)).toHaveLength(1);
});

test('one that the other side will not take again waits for a person at once', async () => {
  await goOn('stubborn:reused');
  expect(await stack.get(`/v1/calls/${await heldEffect(runs['stubborn:reused']!)}`)).toMatchObject({
    error: { code: 'RESTORED' },
  });
});

test('an edited one waits for a person, since its key may have paid another sum', async () => {
  await stack.decide((await stack.pendingApproval(runs.edited!)).id, 'approve', { args: { order: 'changed' } });
  await heldEffect(runs.edited!);
  expect(keysOf('changed')).toEqual([]);
});

test('a loop over a list that reads differently now pays nobody under a new key', async () => {
  due.loop = ['new', 'a', 'b'];
  await goOn('loop');
  await heldEffect(runs.loop!);
  expect([keysOf('a').length, keysOf('b').length]).toEqual([1, 1]);
});

test('with a key for each call it needs no person, nor does a lone effect', async () => {
  due.keyed = ['d', 'c'];
  for (const name of ['keyed', 'lone']) await goOn(name).then(() => stack.ended(runs[name]!));
  ['c', 'd', 'e'].forEach(expectSameKeyTwice);
});

test('a run that is cancelled before it has come to its effect says that it was restored', async () => {
  await stack.post(`/v1/runs/${runs.early}/cancel`);
  expect([(await stack.ended(runs.early!)).isRestored, (await stack.read(runs.sleeper!)).isRestored]).toEqual([
    true,
    false,
  ]);
});

test('an approver is warned, and a rejection does not pass for proof that nothing was paid', async () => {
  const approval = await stack.pendingApproval(runs.signed!);
  expect(approval.isRestored).toBe(true);
  await stack.decide(approval.id, 'reject');
  await resolve(runs.signed!, { happened: true, result: 'paid' });
  expect((await stack.ended(runs.signed!)).output.result).toBe('paid');
});

test('nor does a cancel', async () => {
  await stack.post(`/v1/runs/${runs.cancelled}/cancel`);
  await resolve(runs.cancelled!, { happened: true, result: 'paid' });
  expect(await stack.ended(runs.cancelled!)).toMatchObject({ status: 'cancelled', effects: [{ status: 'succeeded' }] });
  expect(keysOf('cancelled')).toHaveLength(1);
});

test('the restore is in the audit trail, which still verifies', async () => {
  expect(await stack.list('/v1/audit?action=database.restored')).toHaveLength(1);
  expect(await stack.get('/v1/audit/verification')).toMatchObject({ ok: true });
});
