/** What the database itself holds to, whatever a worker believes. */
import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { defineTool, z, type Tool } from 'holdpoint';
import type { Verification } from '../../../runtime/audit/verify.ts';
import { StepLost } from '../../../runtime/steps/claims.ts';
import { platformFor } from '../../../worker/host/platform.ts';
import { Claim } from '../../../worker/step/claim.ts';
import { newGate, oneNodeAgent } from '../../support/one-node-agent.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

type Args = { order: string; amount: number };
const sends: (Args & { tool: string; key: string })[] = [];
const sendsFor = (order: string) => sends.filter((send) => send.order === order);
/** By order: what its check, and its send, do beyond succeeding. */
const checks: Record<string, () => unknown> = {};
const answers: Record<string, () => unknown> = {};

const toolOf = (name: string, options: object = {}) =>
  defineTool({
    name,
    description: '',
    input: z.object({ order: z.string(), amount: z.int().default(500) }),
    effect: 'idempotent',
    check: ({ order }) => checks[order]?.(),
    async run(args, ctx) {
      sends.push({ ...args, tool: name, key: ctx.idempotencyKey });
      await answers[args.order]?.();
      return { paid: args.amount };
    },
    ...options,
  });
const lock = ({ order }: Args) => order;
const down = () => Promise.reject(new Error('Connection reset.'));

const tools = [
  toolOf('pay', { approval: { editable: true }, retry: { backoffMs: 1000, maxBackoffMs: 1000 } }),
  toolOf('charge', { lock }),
  toolOf('credit', { lock }),
  toolOf('shaky', { lock, check: down, retry: { attempts: 1 }, backup: toolOf('spare') }),
];
const calling = (tool: Tool) => oneNodeAgent(tool.name, (ctx, given) => ctx.call(tool, given), [tool]);

let rewordedAmount = 500;
let questions = ['Colour?'];
const holding = newGate();

const stack = useStack({
  config: {
    agents: [
      ...tools.map(calling),
      oneNodeAgent('reworded', (ctx) => ctx.call(tools[0]!, { order: 'reworded', amount: rewordedAmount }), tools),
      oneNodeAgent('asks', (ctx) => ctx.interrupt('Go?')),
      oneNodeAgent('holds', (ctx) => ctx.once(holding.pass)),
      oneNodeAgent('survey', async (ctx) => {
        const said: unknown[] = [];
        for (const question of questions) said.push(await ctx.interrupt(question));
        await ctx.sleep(1);
        return said;
      }),
    ],
  },
});

const submit = (agent: string, given: unknown) => stack.submit({ agent, input: { given } });
const withdrawBehindItsBack = (runId: string) =>
  stack.runtime.db.$executeRaw`UPDATE approvals SET status = 'withdrawn' WHERE run_id = ${runId}::uuid`;

async function approvedAndHeldAtItsCheck(order: string) {
  const held = newGate();
  checks[order] = held.pass;
  const { id } = await submit('pay', { order });
  await stack.decide((await stack.pendingApproval(id)).id, 'approve');
  await until(() => held.arrivals);
  return { id, held };
}

test('an approval that is withdrawn after the worker has read it pays nothing', async () => {
  const { id, held } = await approvedAndHeldAtItsCheck('withdrawn');
  await withdrawBehindItsBack(id);
  held.open();
  expect([(await stack.ended(id)).error?.code, sendsFor('withdrawn')]).toEqual(['CANCELLED', []]);
});

test('an approval of other arguments than the worker holds pays nothing', async () => {
  const { id, held } = await approvedAndHeldAtItsCheck('swapped');
  await stack.runtime.db
    .$executeRaw`UPDATE approvals SET args = '{"order":"swapped","amount":5}' WHERE run_id = ${id}::uuid`;
  held.open();
  expect([(await stack.ended(id)).status, sendsFor('swapped')]).toEqual(['failed', []]);
});

test('a resend carries what was first sent, whatever has become of the approval', async () => {
  answers.edited = down;
  const { id } = await submit('pay', { order: 'edited' });
  await stack.decide((await stack.pendingApproval(id)).id, 'approve', { args: { order: 'edited', amount: 50 } });
  await until(() => sendsFor('edited').length);
  await withdrawBehindItsBack(id);
  const failed = sendsFor('edited').length;
  await until(() => sendsFor('edited').length > failed + 1);
  delete answers.edited;

  expect((await stack.ended(id)).effects).toMatchObject([{ args: { amount: 50 }, status: 'succeeded' }]);
  expect(new Set(sendsFor('edited').map(({ amount, key }) => `${amount} ${key}`)).size).toBe(1);
});

test('a request that a deploy rewords is withdrawn with its reason, and the new one pays', async () => {
  const { id } = await stack.submit({ agent: 'reworded' });
  const old = await stack.pendingApproval(id);
  rewordedAmount = 499;
  await stack.decide(old.id, 'approve');
  const fresh = await stack.pendingApproval(id);
  expect(await stack.approvals(id)).toMatchObject([
    { status: 'pending', args: { amount: 499 }, requestedArgs: { amount: 499 }, decisions: [] },
    { status: 'withdrawn', withdrawnBecause: 'arguments_changed', requestedArgs: { amount: 500 } },
  ]);
  expect(sendsFor('reworded')).toEqual([]);

  await stack.decide(fresh.id, 'approve');
  expect((await stack.ended(id)).output.result).toEqual({ paid: 499 });
});

test('a question that a deploy adds is asked, and the answered one is not asked again', async () => {
  const { id, interrupts } = await stack.run({ agent: 'survey' });
  async function answer(value: string) {
    const interruptId = (await stack.read(id)).interrupts[0]?.id;
    return stack.post<{ interrupts: object[] }>(`/v1/runs/${id}/resume?wait=30`, { interruptId, value });
  }
  expect(interrupts).toMatchObject([{ value: 'Colour?' }]);
  questions = ['Pay?', 'Colour?'];
  expect((await answer('red')).interrupts).toMatchObject([{ value: 'Pay?' }]);
  await answer('yes');
  expect((await stack.ended(id)).output.result).toEqual(['yes', 'red']);
});

const waitsForLock = (id: string) => until(async () => (await stack.read(id)).waitingFor[0]?.kind === 'slot');
const sendersFor = (order: string) => sendsFor(order).map(({ tool }) => tool);

test('two tools with the same lock name go one at a time', async () => {
  const [order, paying] = ['shared', newGate()];
  answers[order] = paying.pass;
  await submit('charge', { order });
  await until(() => paying.arrivals);
  const { id } = await submit('credit', { order });
  await waitsForLock(id);
  expect(sendersFor(order)).toEqual(['charge']);
  paying.open();
  await stack.ended(id);
  expect(sendersFor(order)).toEqual(['charge', 'credit']);
});

test("a backup holds its tool's lock", async () => {
  const [order, paying] = ['backed up', newGate()];
  answers[order] = paying.pass;
  await submit('shaky', { order });
  await until(() => paying.arrivals);
  const { id } = await submit('shaky', { order });
  await waitsForLock(id);
  expect(sendersFor(order)).toEqual(['spare']);
  paying.open();
  await stack.ended(id);
  expect(sendersFor(order)).toEqual(['spare', 'spare']);
});

test('a worker that has lost its step cancels no run', async () => {
  const { db } = stack.runtime;
  const victim = await stack.run({ agent: 'asks' });
  const { id } = await submit('holds', null);
  await until(() => holding.arrivals);
  const step = await db.step.findFirstOrThrow({ where: { runId: id, round: 1 } });
  const stale = new Claim(stack.runtime as never, { ...victim, id: step.id, runId: id, tenant: 'default' } as never);
  stale.token = randomUUID();
  const platform = platformFor(stack.runtime, stale);

  await expect(platform.cancelRun(victim.id)).rejects.toThrow(StepLost);
  expect((await stack.read(victim.id)).status).toBe('waiting');
  stale.token = step.token;
  expect(await platform.cancelRun(victim.id)).toEqual({ stopped: true });
  holding.open();
});

test.each([
  ['arguments', 'args = \'{"order":"other","amount":5}\''],
  ['arguments as sent', 'sent_args = \'{"order":"other","amount":5}\''],
  ['result', 'result = \'{"paid":5}\''],
  ['outcome', "status = 'failed'"],
])('verifying names the record of a paid call whose %s were changed', async (what, change) => {
  const { db } = stack.runtime;
  const { id, effects } = await stack.run({ agent: 'charge', input: { given: { order: `tampered ${what}` } } });
  const verify = () => stack.get<Verification>('/v1/audit/verification');
  expect((await verify()).fault).toBeNull();

  await db.$executeRawUnsafe(`CREATE TABLE kept AS SELECT * FROM calls WHERE run_id = '${id}'`);
  await db.$executeRawUnsafe(`UPDATE calls SET ${change} WHERE run_id = '${id}'`);
  const record = (await stack.audit(id)).find(({ action }) => action === 'tool.succeeded');
  expect(await verify()).toMatchObject({
    ok: false,
    fault: { kind: 'effect', recordId: record?.id, message: expect.stringContaining(effects[0]!.id) },
  });

  await db.$executeRawUnsafe(`DELETE FROM calls WHERE run_id = '${id}'`);
  expect((await verify()).fault?.recordId).toBe(record?.id);
  await db.$executeRawUnsafe('INSERT INTO calls SELECT * FROM kept');
  await db.$executeRawUnsafe('DROP TABLE kept');
});

test('effects are listed newest first, a page at a time', async () => {
  const orders = ['listed 1', 'listed 2', 'listed 3'];
  for (const order of orders) await stack.run({ agent: 'charge', input: { given: { order } } });
  type Page = { data: { args: Args }[]; nextCursor: string };
  const first = await stack.get<Page>('/v1/effects?limit=2');
  const second = await stack.get<Page>(`/v1/effects?limit=1&cursor=${first.nextCursor}`);
  expect([...first.data, ...second.data].map(({ args }) => args.order)).toEqual(orders.toReversed());
});
