import { type AfterSalesOptions, httpShop, medusa, type Shop, shopify, stripeRefunds } from '../../agents/index.ts';
import type { ShopSettings } from './shop-settings.ts';

type Given = Partial<ShopSettings>;

/** What the settings say of the bundled after-sales agents. The demo shop is given none of their secrets. */
export function afterSalesOptions(settings: Given, demoUrl: string | undefined): AfterSalesOptions {
  const { SHOP_KIND: kind = 'http' } = settings;
  if (demoUrl && kind !== 'http') throw new Error(`SHOP_KIND is ${kind}, so set SHOP_URL to your store's address.`);
  return {
    shop: demoUrl ? httpShop({ url: demoUrl }) : withStripe(shopOf(settings), settings),
    returnDays: settings.SHOP_RETURN_DAYS,
    twoApproversFrom: settings.SHOP_TWO_APPROVERS_FROM,
    allowance: allowanceOf(settings),
    returnFirst: returnFirstOf(settings),
  };
}

function allowanceOf({
  SHOP_ALLOWANCE_EACH: each = {},
  SHOP_ALLOWANCE_PER_DAY: total = {},
}: Given): AfterSalesOptions['allowance'] {
  const currencies = Object.keys({ ...each, ...total });
  const lacking = currencies.find((currency) => !each[currency] || !total[currency]);
  if (lacking)
    throw new Error(`SHOP_ALLOWANCE_EACH and SHOP_ALLOWANCE_PER_DAY must both give ${lacking} a sum above 0.`);
  return currencies.length > 0 ? { each, total } : undefined;
}

function returnFirstOf({
  SHOP_RETURN_FIRST_DAYS: withinDays,
  SHOP_RETURN_FIRST_FROM: from,
  SHOP_RETURN_ADDRESS: address,
}: Given): AfterSalesOptions['returnFirst'] {
  if (from && !withinDays) throw new Error('SHOP_RETURN_FIRST_FROM needs SHOP_RETURN_FIRST_DAYS.');
  if (address && !withinDays) throw new Error('SHOP_RETURN_ADDRESS needs SHOP_RETURN_FIRST_DAYS.');
  return withinDays ? { withinDays, from, address } : undefined;
}

function shopOf({ SHOP_KIND: kind = 'http', SHOP_URL: url = '', SHOP_TOKEN: token, ...settings }: Given): Shop {
  if (kind === 'http') return httpShop({ url, token });
  if (token) return { shopify, medusa }[kind]({ url, token });
  if (kind === 'medusa') throw new Error('Set SHOP_TOKEN to a secret API key of Medusa.');
  const { SHOP_CLIENT_ID: clientId, SHOP_CLIENT_SECRET: clientSecret } = settings;
  if (clientId && clientSecret) return shopify({ url, clientId, clientSecret });
  throw new Error(
    'Set SHOP_CLIENT_ID and SHOP_CLIENT_SECRET to those of your Shopify app, or SHOP_TOKEN to its token.',
  );
}

function withStripe(shop: Shop, settings: Given): Shop {
  const { SHOP_KIND: kind = 'http', STRIPE_SECRET_KEY: secretKey, SHOP_COUNTS_STRIPE_REFUNDS: counts } = settings;
  if (!secretKey) return shop;
  if (kind !== 'http') throw new Error(`SHOP_KIND is ${kind}, which pays its own refunds. Unset STRIPE_SECRET_KEY.`);
  if (counts === undefined) {
    throw new Error(
      'STRIPE_SECRET_KEY needs SHOP_COUNTS_STRIPE_REFUNDS: true if the "refunded" of an order includes refunds made at Stripe, and false if it does not.',
    );
  }
  return stripeRefunds({ shop, secretKey, shopCountsStripeRefunds: counts });
}
