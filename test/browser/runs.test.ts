import { EventEmitter, once } from 'node:events';
import { afterAll, expect, test } from '@jest/globals';
import { defineAgent, defineTool, END, messages, START, StateGraph, z } from 'holdpoint';
import { serveChat } from '../../testing/recordings/chat-server.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';
import { accessibilityFaults, button, sees, useBrowser } from './browser.ts';

const world = { isDown: false };
const cues = new EventEmitter();

const model = await serveChat(async (_request, response) => {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const [content, finish_reason] of [
    ['Once upon', null],
    [' a time', 'stop'],
  ]) {
    await once(cues, 'speak');
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`);
  }
  response.end(
    `data: ${JSON.stringify({ choices: [], usage: { prompt_tokens: 12, completion_tokens: 4 } })}\n\ndata: [DONE]\n\n`,
  );
});
afterAll(() => model.close());

const wire = defineTool({
  name: 'wire',
  description: 'Never answers.',
  input: z.object({}),
  output: z.object({ receipt: z.string() }),
  effect: 'at-most-once',
  timeoutMs: 50,
  run: (): Promise<{ receipt: string }> => new Promise(() => {}),
});

const tip = defineTool({
  name: 'tip',
  description: 'Takes whole dollars.',
  input: z.object({ amount: z.int(), currency: z.string() }),
  effect: 'idempotent',
  approval: { approvers: 2, editable: true },
  describe: ({ amount }) => `Tip $${amount}.00`,
  run: () => null,
});

const oneNode = (name: string, work: Parameters<ReturnType<typeof blank>['addNode']>[1]) =>
  defineAgent({
    name,
    tools: [wire, tip],
    graph: blank().addNode('work', work).addEdge(START, 'work').addEdge('work', END).compile(),
  });
const blank = () => new StateGraph({ value: z.json().default(null) });

const agents = [
  oneNode('asker', async (_state, ctx) => ({
    value: z.json().parse(await ctx.interrupt({ question: 'Ship it today?' })),
  })),
  oneNode('payer', async (_state, ctx) => ({ value: await ctx.call(wire, {}) })),
  oneNode('tipper', async (_state, ctx) => ({ value: await ctx.call(tip, { amount: 2000, currency: 'USD' }) })),
  oneNode('fragile', () => {
    if (world.isDown) throw new Error('The warehouse is down.');
  }),
  defineAgent({
    name: 'counter',
    limits: { rounds: 2000 },
    graph: new StateGraph({ count: z.number().default(0), goal: z.number().default(2) })
      .addNode('add', ({ count }) => ({ count: count + 1 }))
      .addEdge(START, 'add')
      .addConditionalEdges('add', ({ count, goal }) => (count < goal ? 'add' : END), ['add', END])
      .compile(),
  }),
  defineAgent({
    name: 'teller',
    graph: new StateGraph({ messages: messages() })
      .addNode('tell', async (state, ctx) => ({ messages: [await ctx.model({ messages: state.messages })] }))
      .addEdge(START, 'tell')
      .addEdge('tell', END)
      .compile(),
  }),
];

const stack = useStack({
  config: { agents },
  env: { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: 'test-key', OPENAI_MODEL: 'test-model' },
});
const open = useBrowser(stack);

test('forks from a step with an edited state', async () => {
  const run = await stack.run({ agent: 'counter', input: {} });
  const page = await open(`/runs/${run.id}`);
  await button(page, 'Fork from here').click();
  const dialog = page.getByRole('dialog');
  await sees(dialog, '"count": 1');
  await dialog.getByLabel('Changes to the state').fill('{ count: 40 }');
  await button(dialog, 'Fork').click();
  await sees(dialog, 'is not valid JSON');
  expect(await accessibilityFaults(page)).toEqual([]);

  await dialog.getByLabel('Changes to the state').fill('{ "count": 40 }');
  await button(dialog, 'Fork').click();
  await sees(page, '"count": 41');
  expect(page.url()).not.toContain(run.id);
  expect((await stack.read(run.id)).output.count).toBe(2);
});

test('shows every step of a run that fills more than one page', async () => {
  const run = await stack.submit({ agent: 'counter', input: { goal: 205 } });
  const page = await open(`/runs/${run.id}`);
  await stack.ended(run.id, 120_000);
  await sees(page, 'add ×205');
  await page.locator('[data-node="__end__"][data-status="succeeded"]').waitFor();
  expect(await page.getByRole('button', { name: /^Succeeded ?add/ }).count()).toBe(205);
});

test('says why a run failed, and retries the chosen runs once that is confirmed', async () => {
  world.isDown = true;
  const runs = await Promise.all([1, 2].map(() => stack.run({ agent: 'fragile', input: {} })));
  const page = await open(`/runs/${runs[0]!.id}`);
  await sees(page, 'It failed at “work”');
  await sees(page, 'The warehouse is down.');
  expect(await accessibilityFaults(page)).toEqual([]);
  world.isDown = false;

  await page.goto('/overview');
  await page.getByRole('link', { name: 'Failed' }).click();
  await sees(page.getByRole('table'), 'The warehouse is down.');

  await page.goto('/runs?agent=fragile');
  await page.getByLabel('Status').selectOption('failed');
  await page.waitForURL('**/runs?agent=fragile&status=failed');
  await page.getByLabel('Select all').check();
  await button(page, 'Retry 2 runs').click();
  await button(page.getByRole('dialog'), 'Retry 2 runs').click();
  await sees(page, '2 runs were retried.');
  await sees(page, 'Nothing matches these filters');
  for (const { id } of runs) expect((await stack.ended(id)).status).toBe('succeeded');
});

test('pages through runs, finds one by its id, and cancels it', async () => {
  const waiting = await stack.run({ agent: 'asker', input: {}, userId: 'many & more' });
  for (let index = 0; index < 25; index++) await stack.submit({ agent: 'fragile', input: {}, userId: 'many & more' });
  const page = await open('/runs');
  await page.getByLabel('User').fill('many & more');
  await page.waitForURL(/userId=many/);
  await button(page, 'Next').click();
  await sees(page, waiting.id.slice(-8));
  expect(await page.getByRole('row').count()).toBe(2);
  await button(page, 'Previous').click();
  await page.getByRole('row').nth(25).waitFor();

  await page.getByLabel('Search').fill(waiting.id);
  await page.getByRole('link', { name: waiting.id.slice(-8) }).click();
  await button(page, 'Cancel run').click();
  await button(page, 'Cancel 1 run').click();
  await sees(page, 'Cancelled');
  expect((await stack.read(waiting.id)).status).toBe('cancelled');
});

test('finds a thread’s run by the end of the thread’s id, and forgives the spaces around it', async () => {
  const { id, threadId } = await stack.run({ agent: 'counter', input: {} });
  const page = await open('/runs');
  await page.getByLabel('Search').fill(` ${threadId.slice(-8)} `);
  await sees(page, /^1 run$/);
  await sees(page, id.slice(-8));
});

test('leads from a waiting run to its question, and takes the answer', async () => {
  const run = await stack.run({ agent: 'asker', input: {} });
  const page = await open(`/runs/${run.id}`);
  await page.getByRole('link', { name: 'Open in the inbox' }).click();
  await sees(page.getByRole('article'), 'Ship it today?');
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(page, 'No').click();
  expect((await stack.ended(run.id)).output).toEqual({ value: false });
});

test('records an unknown outcome, with a form made from the tool’s output', async () => {
  const run = await stack.run({ agent: 'payer', input: {} });
  const page = await open('/approvals/outcomes');
  await button(page, 'It happened').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(page, 'It happened').click();
  await page.getByLabel('Receipt').fill('R-7');
  await button(page, 'Record').click();
  expect((await stack.ended(run.id)).output).toEqual({ value: { receipt: 'R-7' } });
});

test('never shows whole dollars as cents, and has an edit read before it can be approved', async () => {
  const { id } = await stack.pendingApproval((await stack.run({ agent: 'tipper', input: {} })).id);
  const { key } = await stack.post<{ key: string }>('/v1/keys', { name: 'Ada', role: 'approver' });
  const page = await open('/', { key });
  await button(page, 'Approve').waitFor();
  expect(await page.getByRole('article').textContent()).not.toContain('$20.00');

  await stack.decide(id, 'approve', { args: { amount: 9000, currency: 'USD' } });
  await sees(page, 'Someone else edited this');
  expect(await button(page, 'Approve').count()).toBe(0);
  await button(page, 'I have read it again').click();
  await button(page, 'Approve').click();
  await sees(page, 'Signatures: 2 of 2');
});

test('streams a model’s words beside the live node, and later shows what the model saw', async () => {
  const page = await open('/playground?agent=teller');
  await page.getByLabel('Write a message').fill('Tell me a story');
  await Promise.all([page.waitForResponse(/events$/), button(page, 'Send').click()]);
  await until(() => cues.emit('speak'));
  await sees(page.getByRole('log'), /^Once upon$/);
  await page.locator('[data-node="tell"][data-status="running"]').waitFor();
  await until(() => cues.emit('speak'));
  await sees(page, 'Succeeded');
  await sees(page.getByRole('log'), 'Once upon a time');

  await page.getByRole('link', { name: /^[0-9a-f]{8}$/ }).click();
  await page.locator('dt:text-is("Message") + dd', { hasText: 'Tell me a story' }).waitFor();
  await page.getByText('What the model saw').click();
  await sees(page.locator('details[open]'), 'Tell me a story');
  await sees(page, '12 in, 4 out');
  await page.getByRole('link', { name: 'Overview' }).click();
  await page.getByRole('row', { name: 'teller 1 12 4' }).waitFor();
});

test('links a step to its job in Bull Board', async () => {
  const run = await stack.run({ agent: 'counter', input: {} });
  const [, step] = await stack.steps(run.id);
  const page = await open(`/runs/${run.id}`);
  const link = await page.getByRole('link', { name: 'Open in Bull Board' }).getAttribute('href');
  // What the board's page at that address asks for.
  const shown = await stack.get(link!.replace('/queues/queue/', '/queues/api/queues/'));
  expect(shown).toMatchObject({ job: { data: { stepId: step!.id } } });
});

test('says when the server cannot be reached, and recovers', async () => {
  const page = await open('/runs', { provokes: /ERR_INTERNET_DISCONNECTED/ });
  await page.getByRole('table').waitFor();
  await page.context().setOffline(true);
  await sees(page, 'The server cannot be reached.');
  expect(await page.getByRole('table').count()).toBe(1);
  await page.context().setOffline(false);
  await page.getByText('The server cannot be reached.').waitFor({ state: 'detached' });
});
