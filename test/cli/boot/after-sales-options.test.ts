import { expect, test } from '@jest/globals';
import { afterSalesOptions } from '../../../cli/boot/after-sales-options.ts';
import { readSettings } from '../../../cli/boot/settings.ts';
import { startShop } from '../../support/shop.ts';

const SHOP_URL = 'http://127.0.0.1:1';
const optionsOf = (env: Record<string, string>, demoUrl?: string) => afterSalesOptions(readSettings(env), demoUrl);

test.each([
  [{ SHOP_TOKEN: 't' }, '/customers/7/orders'],
  [{ SHOP_KIND: 'medusa', SHOP_TOKEN: 'sk_t' }, '/admin/orders'],
  [{ SHOP_KIND: 'shopify', SHOP_TOKEN: 't' }, '/graphql.json'],
  [{ SHOP_KIND: 'shopify', SHOP_CLIENT_ID: 'i', SHOP_CLIENT_SECRET: 's' }, '/admin/oauth/access_token'],
])('with %j, asks the shop for %s', async (env, path) => {
  const server = await startShop({ hooks: { before: () => ({ status: 503 }) } });
  const listing = optionsOf({ ...env, SHOP_URL: server.url }).shop.listOrders('7', new AbortController());
  await expect(listing.finally(server.stop)).rejects.toThrow(/503/);
  expect(server.requests[0]?.path).toContain(path);
});

test.each([
  [{ SHOP_KIND: 'magento' }, /SHOP_KIND must be http, shopify or medusa/],
  [{ SHOP_KIND: 'medusa' }, /Set SHOP_TOKEN/],
  [{ SHOP_KIND: 'shopify', SHOP_CLIENT_ID: 'i' }, /SHOP_CLIENT_SECRET/],
  [{ SHOP_KIND: 'shopify', SHOP_TOKEN: 't', STRIPE_SECRET_KEY: 'k' }, /pays its own refunds/],
  [{ STRIPE_SECRET_KEY: 'k' }, /needs SHOP_COUNTS_STRIPE_REFUNDS/],
  [{ SHOP_ALLOWANCE_EACH: 'USD=20,EUR=20', SHOP_ALLOWANCE_PER_DAY: 'USD=500' }, /both give EUR/],
  [{ SHOP_RETURN_FIRST_FROM: 'USD=20' }, /needs SHOP_RETURN_FIRST_DAYS/],
])('refuses %j', (env, error) => {
  expect(() => optionsOf({ SHOP_URL, ...env })).toThrow(error);
});

test("does not let the demo shop stand in for a real store's missing address", () => {
  expect(() => optionsOf({ SHOP_KIND: 'medusa', SHOP_TOKEN: 't' }, SHOP_URL)).toThrow(/set SHOP_URL/);
});

test("reads thresholds in each currency's own units", () => {
  const { twoApproversFrom } = optionsOf({
    SHOP_URL,
    SHOP_TWO_APPROVERS_FROM: 'USD=500, eur=19.9,JPY=75000,KWD=1.005',
  });
  expect(twoApproversFrom).toEqual({ USD: 50_000, EUR: 1990, JPY: 75_000, KWD: 1005 });
});

test("reads the shop's other rules", () => {
  const allowance = { SHOP_ALLOWANCE_EACH: 'USD=20', SHOP_ALLOWANCE_PER_DAY: 'USD=500' };
  const returns = { SHOP_RETURN_DAYS: '60', SHOP_RETURN_FIRST_DAYS: '14', SHOP_RETURN_FIRST_FROM: 'USD=30' };
  expect(optionsOf({ SHOP_URL, ...allowance, ...returns })).toMatchObject({
    allowance: { each: { USD: 2000 }, total: { USD: 50_000 } },
    returnDays: 60,
    returnFirst: { withinDays: 14, from: { USD: 3000 } },
  });
});

test.each(['500', 'USD=1,000', 'EUR=1.200', 'JPY=1.5', 'USD=-1', 'ABC=5', 'USD=1,USD=2'])(
  'refuses the thresholds %s',
  (sums) => expect(() => readSettings({ SHOP_TWO_APPROVERS_FROM: sums })).toThrow(/SHOP_TWO_APPROVERS_FROM must list/),
);
