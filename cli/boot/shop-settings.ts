// The settings of the bundled after-sales agents.
import { code } from 'currency-codes';
import { z } from 'zod';

const SUMS =
  'must list a sum for each currency, in dollars and not cents, with no separator of thousands, such as USD=500,EUR=449.99';

function parseSum(text: string): [currency: string, amount: number] | undefined {
  const [, currency = '', whole, fraction = ''] = /^([A-Z]{3})=(\d{1,11})(?:\.(\d+))?$/.exec(text.toUpperCase()) ?? [];
  const digits = code(currency)?.digits ?? -1;
  return fraction.length > digits ? undefined : [currency, Number(whole + fraction.padEnd(digits, '0'))];
}

/** People write these, so they are in dollars. They come out in cents. */
const sums = z.string().transform((list, context) => {
  const entries = list.split(/\s*,\s*/);
  const parsed = Object.fromEntries(entries.map(parseSum).filter((sum) => sum !== undefined));
  if (Object.keys(parsed).length < entries.length) context.addIssue(SUMS);
  return parsed;
});

const DAYS = 'must be a whole number of days from 1 to 365';
const days = z.coerce.number(DAYS).int(DAYS).min(1, DAYS).max(365, DAYS);

export const shopSettings = z.object({
  SHOP_KIND: z.enum(['http', 'shopify', 'medusa'], 'must be http, shopify or medusa').default('http'),
  SHOP_URL: z
    .string()
    .refine(
      (value) => value === 'demo' || z.url({ protocol: /^https?$/ }).safeParse(value).success,
      'must be an http(s) URL, or "demo"',
    )
    .optional(),
  SHOP_TOKEN: z.string().optional(),
  SHOP_CLIENT_ID: z.string().optional(),
  SHOP_CLIENT_SECRET: z.string().optional(),
  STRIPE_SECRET_KEY: z.string().optional(),
  SHOP_COUNTS_STRIPE_REFUNDS: z.stringbool('must be true or false').optional(),
  SHOP_RETURN_DAYS: days.optional(),
  SHOP_TWO_APPROVERS_FROM: sums.optional(),
  SHOP_ALLOWANCE_EACH: sums.optional(),
  SHOP_ALLOWANCE_PER_DAY: sums.optional(),
  SHOP_RETURN_FIRST_DAYS: days.optional(),
  SHOP_RETURN_FIRST_FROM: sums.optional(),
  SHOP_RETURN_ADDRESS: z.string().optional(),
});

export type ShopSettings = z.infer<typeof shopSettings>;
