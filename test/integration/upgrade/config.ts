// The agents that a released commit pauses and this one finishes. Both load this file, so it uses only what both
// export. An edit to an agent here is a deploy in mid-run: add a new agent instead.
import { randomUUID } from 'node:crypto';
import {
  type Agent,
  appended,
  type Context,
  defineAgent,
  defineConfig,
  defineProfile,
  defineTool,
  END,
  messages,
  recall,
  remember,
  Send,
  START,
  StateGraph,
  type Tool,
  type ToolContext,
  ToolError,
  toolLoop,
  z,
} from 'holdpoint';
import { afterSales, httpShop, salesFollowUp } from 'holdpoint/agents';

const { BANK_URL = '', SHOP_URL = '', CRM_URL, SMTP_URL, WITHOUT_FIRST_VERSION } = process.env;
const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

const Payment = z.object({ account: z.string(), amount: z.int() });
type Payment = z.infer<typeof Payment>;

async function send(payment: Payment, { idempotencyKey: key }: ToolContext): Promise<string> {
  const response = await fetch(BANK_URL, { method: 'POST', body: JSON.stringify({ ...payment, key }) });
  const manner: unknown = await response.json();
  if (manner === 'refuses') throw new ToolError('DECLINED', 'The bank declined.');
  if (manner === 'fails')
    throw new ToolError('DOWN', 'The bank is down.', { transient: true, retryAfterMs: 30 * MINUTE });
  if (manner === 'hangs') await new Promise(() => {});
  return `paid ${payment.amount}`;
}

const sending = { description: 'Sends money.', input: Payment, timeoutMs: 10 * MINUTE, run: send };
const pay = defineTool({ ...sending, name: 'pay', effect: 'idempotent' });
const payOnce = defineTool({ ...sending, name: 'pay_once', effect: 'at-most-once' });
const payLocked = defineTool({
  ...sending,
  name: 'pay_locked',
  effect: 'at-most-once',
  lock: ({ account }) => `of:${account}`,
});
const payLimited = defineTool({ ...sending, name: 'pay_limited', effect: 'idempotent', concurrency: 1 });
const payUndeclared = defineTool({ ...sending, name: 'pay_undeclared', approval: true });
const payGated = defineTool({
  ...sending,
  name: 'pay_gated',
  effect: 'idempotent',
  approval: ({ amount }) => ({ approvers: amount < 500 ? 1 : 2, editable: true, expiresMs: 3 * DAY }),
});
const profile = defineProfile({ facts: { courier: z.string() } });
const tools = [
  pay,
  payOnce,
  payLocked,
  payLimited,
  payUndeclared,
  payGated,
  profile.read,
  profile.update,
  remember,
  recall,
];

const fields = {
  account: z.string().default(''),
  amount: z.int().default(100),
  log: appended(z.unknown()),
  messages: messages(),
};

/** An agent of one node, which logs what `work` returns. */
function agentOf(
  name: string,
  work: (payment: Payment, ctx: Context) => Promise<unknown[]>,
  version: number = 1,
): Agent {
  const graph = new StateGraph(fields)
    .addNode('work', async ({ account, amount }, ctx) => ({ log: await work({ account, amount }, ctx) }))
    .addEdge(START, 'work')
    .addEdge('work', END)
    .compile();
  return defineAgent({ name, version, graph, tools });
}

/** An agent that calls one tool, and has its name. */
function callerOf(tool: Tool<typeof Payment, string>): Agent {
  return agentOf(tool.name, async (payment, ctx) => [await ctx.call(tool, payment)]);
}

const branches = new StateGraph(fields)
  .addNode('deposit', async ({ account }, ctx) => ({ log: [await ctx.call(pay, { account, amount: 1 })] }))
  .addNode('branch', async (payment: Payment, ctx) => ({ log: [await ctx.call(payGated, payment)] }))
  .addEdge(START, 'deposit')
  .addConditionalEdges('deposit', ({ account }) => [2, 3].map((amount) => new Send('branch', { account, amount })))
  .addEdge('branch', END)
  .compile();
const nested = new StateGraph(fields)
  .addNode('inner', branches)
  .addEdge(START, 'inner')
  .addEdge('inner', END)
  .compile();

export default defineConfig({
  agents: [
    ...[pay, payOnce, payLocked, payLimited, payUndeclared, payGated].map(callerOf),
    agentOf('two_payments', async (payment, ctx) => [
      await ctx.call(pay, payment),
      await ctx.call(payGated, payment),
      await ctx.call(pay, payment),
    ]),
    agentOf('edits', async (payment, ctx) => {
      let edited: number | null = null;
      const paid = await ctx.call(payGated, payment, { onEdit: ({ amount }) => (edited = amount) });
      return [paid, edited, await ctx.interrupt('Close the case?')];
    }),
    agentOf('questions', async (_payment, ctx) => {
      const values = [await ctx.once(() => `first ${randomUUID()}`), await ctx.once(() => `second ${randomUUID()}`)];
      const answers = [await ctx.interrupt('Who?')];
      for (let turn = 0; turn < 2; turn++) {
        values.push(await ctx.once(() => randomUUID()));
        answers.push(await ctx.interrupt('And then?'));
      }
      answers.push(await ctx.interrupt({ values }));
      return [values, answers, await ctx.once(() => 'made last'), await ctx.interrupt('And then?')];
    }),
    agentOf('asks_user', async (_payment, ctx) => [await ctx.interrupt('Which order?', { to: 'user' })]),
    agentOf('sleeper', async (payment, ctx) => {
      await ctx.sleep(payment.amount * MINUTE);
      return [await ctx.call(pay, payment)];
    }),
    WITHOUT_FIRST_VERSION
      ? agentOf('versioned', async () => ['version 2'], 2)
      : agentOf('versioned', async (payment, ctx) => [await ctx.call(payGated, payment)]),
    agentOf('parent', async (input, ctx) => [
      (await ctx.startRun({ agent: 'pay_gated', input })).id,
      await ctx.interrupt('Done?'),
    ]),
    agentOf('hands_off', async (_payment, ctx) => [await ctx.handOff({ reason: 'ASKED', summary: 'Wants a person.' })]),
    agentOf('remembers', async (_payment, ctx) => [
      await ctx.call(profile.update, { set: { courier: 'UPS' } }),
      await ctx.call(remember, { text: 'Prefers green kettles. 喜欢绿色', ttlMs: 30 * DAY }),
    ]),
    agentOf('recalls', async (_payment, ctx) => [
      await ctx.call(profile.read, {}),
      await ctx.call(recall, { query: 'kettle' }),
    ]),
    defineAgent({ name: 'nested', graph: nested, tools }),
    defineAgent({ name: 'clerk', graph: toolLoop({ system: 'Pay what is asked.', tools: [pay, payGated] }) }),
    ...afterSales({ shop: httpShop({ url: SHOP_URL }) }),
    ...salesFollowUp({ crmUrl: CRM_URL, smtpUrl: SMTP_URL, from: 'sales@shop.example' }),
  ],
});
