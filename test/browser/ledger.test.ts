import { expect, test } from '@jest/globals';
import { defineTool, ToolError, z } from 'holdpoint';
import { oneNodeAgent } from '../support/one-node-agent.ts';
import { useStack } from '../support/stack.ts';
import { accessibilityFaults, button, PHONE, sees, useBrowser } from './browser.ts';

const tool = { description: '', input: z.object({ cents: z.int() }), effect: 'idempotent' } as const;
const giveBack = defineTool({
  ...tool,
  name: 'give_back',
  run({ cents }) {
    if (cents === 1300) throw new ToolError('CLOSED', 'The account is closed.');
  },
});
const charge = defineTool({
  ...tool,
  name: 'charge',
  money: ({ cents }) => ({ amount: cents, currency: 'USD' }),
  approval: true,
  allowance: { each: { USD: 2000 }, total: { USD: 5000 }, perMs: 86_400_000 },
  undo: { tool: giveBack, args: (args) => args },
  run: () => 'charged',
});
const agent = oneNodeAgent(
  'return',
  async (ctx, cents) => {
    await ctx.call(charge, { cents: cents as number });
    await ctx.waitForEvent('parcel.received', { key: '<b>1001</b>' });
  },
  [charge],
);
const stack = useStack({ config: { agents: [agent] } });
const open = useBrowser(stack);

const start = (given: number) => stack.run({ agent: 'return', input: { given } });

async function cancelled(given: number) {
  const { id } = await start(given);
  await stack.post(`/v1/runs/${id}/cancel`);
  return stack.ended(id);
}

test("a run's page names the event that it waits for, and says what was undone and what was not", async () => {
  const page = await open(`/runs/${(await start(1100)).id}`);
  await sees(page, 'It waits for the event “parcel.received” with the key “<b>1001</b>”.');
  await sees(page, 'The allowance');

  await page.goto(`/runs/${(await cancelled(1200)).id}`);
  await sees(page, 'Each of its effects that has an undo was undone.');
  await sees(page, /^Undone$/);

  await page.goto(`/runs/${(await cancelled(1300)).id}`);
  await sees(page, 'charge: The account is closed.');
  const { SCREENSHOTS_DIR } = process.env;
  if (SCREENSHOTS_DIR) await page.screenshot({ path: `${SCREENSHOTS_DIR}/undo.png` });
  await page.getByRole('link', { name: 'Open in the inbox' }).click();
  await sees(page, 'still stands');
});

test('the ledger shows each payment and its day, and staff suspend the allowance there', async () => {
  const { id } = await start(9900);
  const approval = await stack.pendingApproval(id);
  const page = await open(`/approvals/pending?id=${approval.id}`);
  await sees(page, '$99.00');
  await stack.decide(approval.id, 'approve');

  await page.goto('/ledger');
  await sees(page, '$36.00 used');
  await sees(page.getByRole('row', { name: /\$99\.00/ }), 'admin');
  await sees(page, '$123.00');
  await page.getByLabel('Status').selectOption('undone');
  await page.getByText('$123.00').waitFor({ state: 'detached' });
  expect(await page.getByRole('link', { name: /CSV/ }).getAttribute('href')).toBe(
    '/v1/ledger/export.csv?status=undone',
  );

  await button(page, 'Suspend').click();
  await button(page.getByRole('dialog'), 'Suspend').click();
  await sees(page, 'until an admin resumes it');
  expect((await start(1)).waitingFor).toMatchObject([{ kind: 'approval' }]);
});

test.each([
  ['desktop', {}],
  ['phone', { ...PHONE, colorScheme: 'dark', locale: 'zh-CN' }],
] as const)('the ledger fits a %s, and has no serious accessibility fault', async (device, options) => {
  const page = await open('/ledger', options);
  await sees(page, /123\.00/);
  const { SCREENSHOTS_DIR } = process.env;
  if (SCREENSHOTS_DIR) await page.screenshot({ path: `${SCREENSHOTS_DIR}/${device} ledger.png`, fullPage: true });
  expect(await accessibilityFaults(page)).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(page.viewportSize()?.width);
});
