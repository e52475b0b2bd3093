import { afterAll, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { clientOf } from '../support/client.ts';
import { startIdentityProvider } from '../support/identity-provider.ts';
import { personWith } from '../support/people.ts';
import { useStack } from '../support/stack.ts';
import { accessibilityFaults, button, PHONE, sees, useBrowser } from './browser.ts';
import { shopDesk } from './shop-desk.ts';

const provider = await startIdentityProvider();
const stack = useStack({ env: { ...provider.env, SHOP_URL: 'demo' } });
const open = useBrowser(stack, [provider.issuer]);
const { askRefund } = shopDesk(stack);
afterAll(() => provider.close());

const SIGNED_OUT = { key: null, provokes: /status of 401/ };

async function signIn(page: Page, login: string) {
  await page.getByRole('link', { name: /company account|公司账号/ }).click();
  await page.getByLabel('Login').fill(login);
  await button(page, 'Go').click();
}

test('on a phone, in Chinese, a link to a request leads through the provider and back to it', async () => {
  provider.hire('mei', 'support');
  const approval = await askRefund('Please refund $20 of order 10086.');
  const page = await open(approval.page, { ...SIGNED_OUT, ...PHONE, locale: 'zh-CN' });
  await sees(page, '使用公司账号登录');
  expect(await accessibilityFaults(page)).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
  await signIn(page, 'mei');
  await page.getByRole('button', { name: /^批准/ }).waitFor();
  expect(page.url()).toBe(stack.url + approval.page);
});

test('tells someone in none of the groups why they are not let in', async () => {
  provider.hire('out', 'sales');
  const page = await open('/', SIGNED_OUT);
  await signIn(page, 'out');
  await sees(page, 'Your account has no access to Holdpoint.');
});

test('an admin sees a leaver with their keys and sessions, and removes them whole', async () => {
  provider.hire('root', 'platform');
  provider.hire('lee', 'support', 'finance');
  const [admin, lee] = [await open('/people', SIGNED_OUT), await open('/approvals', SIGNED_OUT)];
  await signIn(lee, 'lee');
  await sees(lee, 'lee@example.com');
  const key = await personWith(stack, 'approver', 'Lee@example.com');
  await signIn(admin, 'root');

  const row = admin.getByRole('row', { name: 'lee@example.com' });
  for (const text of ['support, finance', 'Approver key, made by admin', 'By company account']) await sees(row, text);
  if (process.env.SCREENSHOTS_DIR) await admin.screenshot({ path: `${process.env.SCREENSHOTS_DIR}/people.png` });
  await button(row, 'Remove').click();
  await sees(admin, 'They cannot sign in again');
  await button(admin.getByRole('dialog'), 'Remove').click();
  await row.getByRole('button', { name: 'Remove' }).waitFor({ state: 'detached' });
  await button(lee, 'Sign in').waitFor();
  expect((await key.send('GET', '/v1/me')).status).toBe(401);

  // The provider still knows their browser, and asks nothing.
  const company = lee.getByRole('link', { name: 'Sign in with your company account' });
  await company.click();
  await sees(lee, 'An admin has removed you');
  await button(admin, 'Let back in').click();
  await button(admin.getByRole('dialog'), 'Let back in').click();
  await admin.getByRole('heading', { name: 'Removed' }).waitFor({ state: 'detached' });
  await company.click();
  await sees(lee, 'lee@example.com');
});

test('when someone else signs in in a second tab, the first shows their name', async () => {
  const [first, second] = [
    await personWith(stack, 'viewer', 'First Person'),
    await personWith(stack, 'viewer', 'Second Person'),
  ];
  const page = await open('/runs', { ...SIGNED_OUT, key: first.key });
  await sees(page, 'First Person');
  const tab = await page.context().newPage();
  await tab.goto('/runs');
  await button(tab, 'Sign out').click();
  await page.getByRole('heading', { name: 'Sign in' }).waitFor({ timeout: 15_000 });
  await tab.getByLabel('Key').fill(second.key);
  await button(tab, 'Sign in').click();
  await page.getByText('Second Person').waitFor({ timeout: 15_000 });
});

test('a key whose answer was lost is made once, and its secret is shown at the next try', async () => {
  const page = await open('/people', { provokes: /net::ERR_FAILED/ });
  await page.route('**/v1/keys', async (route) => {
    await route.fetch({ headers: { ...(await route.request().allHeaders()), origin: stack.url } });
    await route.abort();
  });
  await button(page, 'New key').click();
  await page.getByRole('textbox', { name: 'Name' }).fill('Ada');
  await page.getByRole('dialog').getByLabel('Groups').fill('finance， legal');
  await page.getByLabel('Expires').selectOption('30');
  await button(page, 'Create').click();
  await sees(page, 'may or may not have been recorded');
  await page.unroute('**/v1/keys');
  await button(page, 'Create').click();
  const secret = await page.getByText(/^hp_/).textContent();
  expect(await clientOf(stack.url, secret!).get('/v1/me')).toMatchObject({ name: 'Ada', groups: ['finance', 'legal'] });
  expect(await stack.runtime.db.apiKey.findMany({ where: { name: 'Ada' } })).toMatchObject([
    { expiresAt: expect.anything() },
  ]);
});
