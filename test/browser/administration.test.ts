import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';
import { accessibilityFaults, button, sees, useBrowser } from './browser.ts';
import { useReceiver } from './receiver.ts';

const receiver = await useReceiver();
const stack = useStack({ env: { SHOP_URL: 'demo', HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS: 'true' } });
const open = useBrowser(stack);

const askStatus = () => stack.run({ agent: 'after-sales', userId: 'demo', message: 'Where is order 10088?' });

test('makes a key that signs in, and signs its holder out by revoking it', async () => {
  const page = await open('/keys');
  await button(page, 'New key').click();
  await page.getByRole('textbox', { name: 'Name' }).fill('Ada');
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(page, 'Create').click();
  const key = await page.getByText(/^hp_/).textContent();
  await button(page, 'I have copied it').click();

  const ada = await open('/', { key, provokes: /status of 401/ });
  await sees(ada, 'Approver');
  await button(page, 'Revoke').click();
  await button(page.getByRole('dialog'), 'Revoke').click();
  await button(ada, 'Sign in').waitFor();
});

test('searches the audit trail, exports what it found, and verifies the chain', async () => {
  const run = await askStatus();
  const page = await open(`/runs/${run.id}`);
  await page.getByRole('link', { name: 'Audit trail' }).click();
  await page.getByLabel('Action').fill('run.succeeded');
  await until(async () => (await page.getByRole('row').count()) === 2);

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Export JSONL' }).click(),
  ]);
  expect(JSON.parse(await text(await download.createReadStream()))).toMatchObject({
    action: 'run.succeeded',
    runId: run.id,
  });
  await button(page, 'Verify the chain').click();
  await sees(page, 'The chain is intact.');
});

test('adds a webhook, shows its delivery, sends that again, and deletes it', async () => {
  const page = await open('/webhooks');
  await button(page, 'New webhook').click();
  await page.getByLabel('URL').fill(receiver.url);
  await button(page, 'Create').click();
  await sees(page, /^whsec_/);
  await button(page, 'I have copied it').click();
  await askStatus();

  await page.getByRole('link', { name: receiver.url }).click();
  await sees(page.getByRole('table'), 'Succeeded');
  await button(page, 'Send again').click();
  await until(() => receiver.ids.length === 2);
  expect(receiver.ids[1]).toBe(receiver.ids[0]);

  await page.getByRole('link', { name: 'Webhooks' }).click();
  await button(page, 'Delete').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await sees(page, 'No webhooks yet');
});

test('holds a breaker open from the overview, and resets it', async () => {
  const page = await open('/overview');
  const row = page.getByRole('row', { name: 'tool:open_ticket' });
  await button(row, 'Hold open').click();
  await button(page.getByRole('dialog'), 'Hold open').click();
  await sees(row, 'Held open');
  await button(row, 'Reset').click();
  await button(page.getByRole('dialog'), 'Reset').click();
  await sees(row, 'Closed');
});
