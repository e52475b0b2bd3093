import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { Locator, Page } from 'playwright-core';
import type { AuditView, DeliveryView, RunView } from '../../api/types.ts';
import { sealed } from '../support/audit.ts';
import { startModelServer } from '../support/model-server.ts';
import { personWith } from '../support/people.ts';
import { times } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { tablesHolding } from '../support/tables-holding.ts';
import { until } from '../support/until.ts';
import { accessibilityFaults, button, sees, useBrowser } from './browser.ts';
import { config, runKnownMix, world } from './known-mix.ts';
import { useReceiver } from './receiver.ts';

const receiver = await useReceiver();
const model = await startModelServer(() => 'Hello to you.');
afterAll(() => model.close());
const stack = useStack({ config, env: { ...model.env, HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS: 'true' } });
const open = useBrowser(stack);

let mix: Awaited<ReturnType<typeof runKnownMix>>;
beforeAll(async () => void (mix = await runKnownMix(stack)));

const panel = (page: Page, title: string) =>
  page.locator('section', { has: page.getByRole('heading', { name: title, exact: true }) });
const cellsOf = (page: Page, name: string) =>
  page
    .getByRole('row')
    .filter({ has: page.getByRole('cell', { name, exact: true }) })
    .first()
    .getByRole('cell')
    .allTextContents();

async function exported(page: Page) {
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Export JSONL' }).click(),
  ]);
  const lines = (await text(await download.createReadStream())).split('\n').filter(Boolean);
  return lines.map((line) => JSON.parse(line) as AuditView);
}

describe('the overview', () => {
  function percentile(sizes: number[], share: number) {
    const ms = sizes.toSorted((one, other) => one - other)[Math.ceil(share * sizes.length) - 1]!;
    return ms < 1000 ? `${ms}ms` : `${Math.round(ms / 100) / 10}s`;
  }
  const legendOf = (sizes: number[]) => `Median ${percentile(sizes, 0.5)}95th percentile ${percentile(sizes, 0.95)}`;

  test('has the figures of the database', async () => {
    const { db } = stack.runtime;
    const runs = await db.run.findMany({ where: { isPost: false } });
    const retried = await db.retriedFailure.findMany({ include: { run: true } });
    const approvals = await db.approval.findMany();
    const calls = await db.call.aggregate({
      where: { kind: 'model' },
      _count: true,
      _sum: { inputTokens: true, outputTokens: true, costUsd: true },
    });
    const counted = (status: string) => runs.filter((run) => run.status === status).length;
    const [succeeded, failed, cancelled] = [
      counted('succeeded'),
      counted('failed') + retried.length,
      counted('cancelled'),
    ];
    const unfinished = runs.filter(({ finishedAt }) => !finishedAt).length;
    const pending = approvals.filter(({ status }) => status === 'pending').length;
    expect([succeeded, failed, cancelled, unfinished, pending, calls._sum.costUsd]).toEqual([8, 5, 1, 4, 2, 0.01]);
    const durations = [
      ...runs.flatMap(({ status, createdAt, finishedAt }) =>
        finishedAt && status !== 'cancelled' ? +finishedAt - +createdAt : [],
      ),
      ...retried.map(({ failedAt, run }) => +failedAt - +run.createdAt),
    ];
    const waits = approvals
      .filter(({ status }) => status === 'approved' || status === 'rejected')
      .map(({ createdAt, settledAt }) => +settledAt! - +createdAt);

    const page = await open('/overview');
    await sees(page, 'tool:stock');
    await sees(page, 'idle@1');
    await sees(page, 'The agent “idle” is paused.');
    expect(await page.getByRole('main').getByRole('group').allTextContents()).toEqual([
      `Succeeded${succeeded}`,
      `Failed${failed}${retried.length} of them since retried`,
      `Median duration${percentile(durations, 0.5)}`,
      `Cost$${calls._sum.costUsd}`,
      `Unfinished runs now${unfinished}`,
      `To decide now${pending}`,
    ]);
    for (const [title, legend] of [
      ['Finished runs', `Succeeded ${succeeded}Failed ${failed}Cancelled ${cancelled}`],
      ['Failures', `Failed ${failed}`],
      ['Duration of runs, waits included', legendOf(durations)],
      ['Wait for approval', legendOf(waits)],
    ] as const)
      expect(await panel(page, title).locator('h2 + *').textContent()).toBe(legend);

    // The bars have one scale, so each colour's share of their height is its share of the runs.
    const heights = await until(async () => {
      const sums = await panel(page, 'Finished runs')
        .locator('.recharts-bar')
        .evaluateAll((series) =>
          series.map((bars) =>
            [...bars.querySelectorAll('path')].reduce((sum, bar) => sum + Number(bar.getAttribute('height')), 0),
          ),
        );
      return sums.length === 3 && sums.every(Boolean) && sums;
    });
    expect(heights.map((height) => Math.round((cancelled * height) / heights[2]!))).toEqual([
      succeeded,
      failed,
      cancelled,
    ]);

    const { inputTokens, outputTokens, costUsd } = calls._sum;
    expect(await cellsOf(page, 'teller')).toEqual(
      ['teller', calls._count, inputTokens, outputTokens, `$${costUsd}`].map(String),
    );
    const workers = await db.worker.findMany();
    expect(await cellsOf(page, workers[0]!.id.slice(-8))).toHaveLength(3);
    for (const { name } of stack.runtime.agents.all) {
      const queued = await db.step.count({
        where: { run: { agent: name }, status: { in: ['ready', 'delayed', 'stranded'] } },
      });
      expect((await cellsOf(page, `${name}@1`)).slice(0, 6)).toEqual(
        [`${name}@1`, name === 'idle' ? 'Paused' : 'Active', workers.length, queued, queued, 0].map(String),
      );
    }
    expect((await cellsOf(page, 'tool:stock')).slice(1, 3)).toEqual(['Open', '1 / 1']);
    expect(await accessibilityFaults(page)).toEqual([]);

    await page.getByRole('link', { name: 'Succeeded' }).click();
    await sees(page, `${succeeded} runs`);
  });
});

describe('a run’s page', () => {
  const COLORS = { failed: 'red', caught: 'orange', waiting: 'yellow', cancelled: 'gray', succeeded: 'teal' };

  /** By the colour that the browser has given each border, and not by any label. */
  async function colorsIn(graph: Locator) {
    await graph.locator('[data-node]').first().waitFor();
    const pairs = await graph.locator('[data-node]').evaluateAll((nodes, colors) => {
      const probe = document.body.appendChild(document.createElement('i'));
      const named = new Map(
        colors.map((color) => {
          probe.style.cssText = `transition: none; color: var(--mantine-color-${color}-6)`;
          return [getComputedStyle(probe).color, color];
        }),
      );
      return nodes.map(
        (node) => [node.getAttribute('data-node')!, named.get(getComputedStyle(node).borderTopColor)] as const,
      );
    }, Object.values(COLORS));
    return Object.fromEntries(pairs.filter(([, color]) => color));
  }

  async function colorsInDatabase({ id }: RunView) {
    const { steps, status, isFork } = await stack.runtime.db.run.findUniqueOrThrow({
      where: { id },
      include: { steps: true },
    });
    const colors: Record<string, string> = {
      ...(!isFork && { __start__: 'teal' }),
      ...(status === 'succeeded' && { __end__: 'teal' }),
    };
    const markOf = (step: (typeof steps)[number]) =>
      (step.outcome as { caught?: object } | null)?.caught
        ? 'caught'
        : step.status === 'stranded'
          ? 'waiting'
          : step.status;
    for (const [mark, color] of Object.entries(COLORS))
      for (const step of steps) if (!step.node.startsWith('__') && markOf(step) === mark) colors[step.node] ??= color;
    return colors;
  }

  const edgesIn = async (graph: Locator) =>
    (
      await graph.locator('[data-taken]').evaluateAll((edges) => edges.map((edge) => edge.getAttribute('data-taken')!))
    ).toSorted();

  test('colours every node as the database has it', async () => {
    const page = await open('/runs');
    const seen = new Set<string>();
    for (const [name, run] of Object.entries(mix).filter(([name]) => name !== 'gated')) {
      await page.goto(`/runs/${run.id}`);
      const expected = await colorsInDatabase(run);
      expect([name, await colorsIn(panel(page, 'Graph'))]).toEqual([name, expected]);
      for (const color of Object.values(expected)) seen.add(color);
    }
    expect(seen).toEqual(new Set(Object.values(COLORS)));
  });

  test('shows the one branch of a Send that failed, and the node that failed in a nested graph', async () => {
    const page = await open(`/runs/${mix.fan.id}`);
    expect(await colorsIn(panel(page, 'Graph'))).toMatchObject({ pack: 'red' });
    await sees(page, 'pack ×3');
    await page.goto(`/runs/${mix.nested.id}`);
    expect(await colorsIn(panel(page, 'Inside “review”'))).toEqual({ __start__: 'teal', read: 'teal', score: 'red' });
    await page.getByRole('button', { name: /Failed ?review.*Succeeded ?read.*Failed ?score/ }).waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
  });

  test('draws a loop as a loop, and the edges that were taken and no others', async () => {
    const page = await open(`/runs/${mix.loop.id}`);
    await sees(page, 'add ×3');
    expect(await edgesIn(panel(page, 'Graph'))).toEqual(['__start__ add', 'add __end__', 'add add']);
    const { width, height } = (await page.locator('[data-taken="add add"]').boundingBox())!;
    expect(Math.max(width, height) / Math.min(width, height)).toBeLessThan(2);
    await page.goto(`/runs/${mix.uneven.id}`);
    await page.locator('[data-taken]').first().waitFor({ state: 'attached' });
    expect(await edgesIn(panel(page, 'Graph'))).toEqual([
      '__start__ long',
      '__start__ short',
      'long rescue',
      'rescue __end__',
      'short __end__',
    ]);
  });

  test('keeps the failure of a run that was retried', async () => {
    const page = await open(`/runs/${mix.retried.id}`);
    await sees(page, 'It had failed, and person:admin retried it');
    await sees(panel(page, 'work'), 'The warehouse is down.');
    await page.getByRole('button', { name: /Failed ?work.*Succeeded ?work/ }).waitFor();
    await page.getByTitle('Failed once').waitFor();
  });

  test('says what a fork paid, what was undone, whom a run started, and which tool an outside agent called', async () => {
    const page = await open(`/runs/${mix.fork.id}`);
    await sees(page.getByRole('alert').filter({ hasText: `A fork of run ${mix.declined.id.slice(-8)}` }), '$9.00');
    await page.goto(`/runs/${mix.undone.id}`);
    await page.getByRole('button', { name: /Undone ?charge/ }).waitFor();
    await page.goto(`/runs/${mix.parent.id}`);
    await sees(page, 'It waits for the event “parcel” with the key “P1”.');
    await sees(page.locator('dt:text-is("It started") + dd'), 'loop');
    await page.goto(`/runs/${mix.gated.id}`);
    await page.getByRole('heading', { level: 1, name: 'refund' }).waitFor();
  });
});

test('the list tells a paid refund from a declined one, and finds each by its order', async () => {
  const page = await open('/runs?q=7001');
  await sees(page.getByRole('table'), 'Paid $20.00: refund');
  await page.getByLabel('Search').fill('#7002');
  const row = page.getByRole('row', { name: mix.declined.id.slice(-8) });
  await sees(row, 'Not done: refund');
  expect(await row.textContent()).not.toContain('Paid');
});

test('a viewer finds one refund, reads who asked and who approved which sum, exports just that, and checks a head', async () => {
  const { key } = await personWith(stack, 'viewer');
  await sealed(stack);
  const page = await open('/search', { key });
  await page.getByRole('searchbox').fill('order #7001');
  await sees(page.getByRole('log'), 'Please refund order #7001.');
  await sees(page.getByRole('region', { name: 'Payments' }), '$20.00');
  expect((await cellsOf(page, 'Refund $20.00 for order 7001')).slice(1, 5)).toEqual([
    '$20.00',
    'Paid',
    'person:admin for ada',
    'admin',
  ]);
  expect(await button(page, 'Erase a customer').count()).toBe(0);
  expect(await accessibilityFaults(page)).toEqual([]);

  await page.getByRole('link', { name: 'Read the trail' }).click();
  const trail = await stack.audit(mix.paid.id);
  await sees(page, `${trail.length} records`);
  await sees(page.getByRole('row', { name: 'approval.requested' }), 'Refund $25.00 for order 7001');
  const { id } = trail.find(({ action }) => action === 'approval.approved')!;
  await sees(page.getByRole('row', { name: `${id} approval.approved person:admin` }), 'Refund $20.00 for order 7001');
  expect(await exported(page)).toEqual(trail);

  await button(page, 'Verify the chain').click();
  const head = (await page.getByText(/^\d+:[\da-f]{64}$/).textContent())!;
  for (const [given, verdict] of [
    [` ${head} `, 'It still holds the head that you kept.'],
    [head.replace(/:.*/, `:${'0'.repeat(64)}`), 'The chain does not hold this head.'],
  ] as const) {
    await button(page, 'Check a kept head').click();
    await page.getByRole('textbox', { name: 'Head' }).fill(given);
    await button(page, 'Check').click();
    await sees(page, verdict);
  }
});

describe('a filter', () => {
  const isHeld = async (page: Page) => {
    await sees(page, 'Needs a whole date and time');
    expect([await page.getByRole('table').count(), await button(page, 'Export CSV').isDisabled()]).toEqual([0, true]);
  };

  test.each(['/audit', '/ledger'])(
    'of %s that is half typed or garbled is marked, and nothing is listed or exported',
    async (path) => {
      const page = await open(path);
      await page.getByRole('table').first().waitFor();
      await page.getByLabel('From', { exact: true }).pressSequentially('0102');
      await isHeld(page);
      await button(page, 'Clear “From”').click();
      await page.getByRole('table').first().waitFor();
      await page.goto(`${path}?to=yesterday`);
      await isHeld(page);
    },
  );

  test('that is typed key by key is applied to the export, and leaves its field when a link clears it', async () => {
    const page = await open('/audit', { timezoneId: 'Asia/Tokyo' });
    const to = page.getByLabel('To', { exact: true });
    await to.pressSequentially('010220010900A');
    await page.waitForURL((url) => url.searchParams.get('to') === '2001-01-02T00:00:00.000Z');
    expect(await exported(page)).toEqual([]);
    await page.getByRole('link', { name: 'Audit' }).click();
    await page.getByRole('table').waitFor();
    expect(await to.inputValue()).toBe('');
    await page.goBack();
    await until(async () => (await to.inputValue()) === '2001-01-02T09:00');
  });

  test('that was typed just before a click on the export is applied to it', async () => {
    const page = await open('/audit');
    await page.getByLabel('Action').fill('run.forked');
    expect(await exported(page)).toMatchObject([{ runId: mix.fork.id }]);
  });

  test('that an old link names is shown, though it is no longer on offer', async () => {
    const page = await open('/runs?agent=retired');
    await sees(page, 'Nothing matches these filters');
    expect(await page.getByLabel('Agent').inputValue()).toBe('retired');
  });
});

test('an agent’s page has its policy, and what it lacks', async () => {
  const page = await open('/agents?agent=refunder@1');
  await sees(page, 'Pays a customer back.');
  expect(await panel(page, 'refund').locator('dl').textContent()).toMatch(
    /^Approvers1Their rolesApprover, Admin.*EditsAnyExpires after1d/,
  );
  await page.goto('/agents?agent=unready@1');
  await sees(page, 'Set SHOP_URL to the address of your shop.');
});

test('Bull Board has someone who is signed out sign in, and leads from a job to its run', async () => {
  const [first, second] = await stack.steps(mix.loop.id);
  const page = await open(`/queues/queue/loop%401/${second!.job.id}`, { key: null, provokes: /status of 401/ });
  await page.getByLabel('Key').fill(stack.key);
  await button(page, 'Sign in').click();
  const link = page.getByRole('link', { name: 'Open the run' });
  expect(await link.getAttribute('href')).toBe(`/runs/${mix.loop.id}?step=${second!.id}`);

  await page.goto(`/queues/queue/loop%401/${first!.job.id}`);
  await page.goto((await link.getAttribute('href')) ?? '');
  await page.locator('button[aria-current="true"]').click();
  await page.waitForURL(`**/runs/${mix.loop.id}?step=${first!.id}`);
});

// These change the mix, so they come last.

test('a bulk action takes all matches, beyond the page, and says what it did', async () => {
  const submit = (threadKey?: string) => stack.run({ agent: 'fragile', userId: 'bulk', threadKey });
  const [overtaken] = [await submit('one'), await submit('one'), await times(51, () => submit())];
  const bystander = await stack.run({ agent: 'fragile' });
  world.isDown = false;
  const page = await open('/runs?userId=bulk&status=failed');
  await sees(page, '53 runs');
  await page.getByLabel('Select all').check();
  await button(page, 'Select all 53 that match').click();
  await button(page, 'Retry 53 runs').click();
  await button(page.getByRole('dialog'), 'Retry 53 runs').click();
  await sees(page, '52 runs were retried. 1 could not be.');
  await sees(page.getByRole('alert'), `${overtaken.id.slice(-8)} The thread has moved on`);
  await until(async () => (await stack.list('/v1/runs?userId=bulk&status=succeeded')).length === 52);
  expect((await stack.read(bystander.id)).status).toBe('failed');
});

test('a receiver that is down shows on the overview, and one action sends all again', async () => {
  const { id } = await stack.post('/v1/webhooks', { url: receiver.url });
  const deliveries = () => stack.list<DeliveryView>(`/v1/webhooks/${id}/deliveries`);
  receiver.answer.status = 503;
  await times(2, () => stack.run({ agent: 'loop' }));
  await until(async () => (await deliveries()).filter(({ lastError }) => lastError).length === 2);
  await stack.runtime.db.delivery.updateMany({ data: { status: 'failed', attempts: 10, dueAt: null } });
  receiver.answer.status = 204;

  const page = await open('/overview');
  await page.getByRole('link', { name: /webhook at .* are failing/ }).click();
  await sees(page, '2 deliveries are failing');
  await button(page, 'Send all again now').click();
  await until(async () => (await deliveries()).every(({ status }) => status === 'succeeded'));
  await button(page, 'Send all again now').waitFor({ state: 'detached' });
});

test('an admin erases a customer, after a preview of what goes', async () => {
  const page = await open('/search?q=ada', { provokes: /status of 404/ });
  await sees(page, 'Please refund order #7001.');
  await button(page, 'Erase a customer').click();
  const dialog = page.getByRole('dialog');
  await sees(dialog, 'This cannot be undone.');
  const records = (await stack.audit(mix.paid.id)).length;
  expect(await dialog.locator('dd').allTextContents()).toEqual([1, 1, 1, 1, records].map(String));
  expect(await accessibilityFaults(page)).toEqual([]);

  await dialog.getByLabel('User id').fill('adam');
  expect(await button(dialog, 'Erase for good').isDisabled()).toBe(true);
  await sees(dialog, 'Nothing is stored under this id.');
  await dialog.getByLabel('User id').fill('ada');
  await button(dialog, 'Erase for good').click();
  await sees(page, 'Erased.');
  expect(await tablesHolding(stack, 'order 7001')).toEqual([]);
  expect([await stack.list('/v1/runs?q=7001'), (await stack.list('/v1/runs?userId=bob')).length]).toEqual([[], 2]);
});
