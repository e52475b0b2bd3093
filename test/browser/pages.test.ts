import { beforeAll, describe, expect, test } from '@jest/globals';
import { useStack } from '../support/stack.ts';
import { accessibilityFaults, PHONE, sees, useBrowser } from './browser.ts';
import { useReceiver } from './receiver.ts';
import { shopDesk } from './shop-desk.ts';

const receiver = await useReceiver();
const stack = useStack({ env: { SHOP_URL: 'demo', HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS: 'true' } });
const open = useBrowser(stack);
const { askRefund, keyFor } = shopDesk(stack);

const say = (message: string) => stack.run({ agent: 'after-sales', userId: 'demo', message });

async function aMorningsWork() {
  const webhook = await stack.post('/v1/webhooks', { url: receiver.url, description: 'Pages the support desk' });
  const key = await keyFor('Support lead', 'approver');
  await keyFor('Storefront', 'client');
  const rejected = await askRefund('Please refund $5 of order 10087.');
  await stack.decide(rejected.id, 'reject', { comment: 'The bulb has been replaced.' });
  await say('I want to talk to a person.');
  await askRefund('我要退单号 10091 的东西');
  await askRefund('Please refund order 10087.');
  const small = await askRefund('Please refund $20 of order 10086. The box was missing a cable.');
  const large = await askRefund('I want a refund for order 10092. The desk does not fit the room.');
  await stack.post(
    `/v1/approvals/${large.id}/decisions`,
    { decision: 'approve', comment: 'The carrier has collected it.' },
    { authorization: `Bearer ${key}` },
  );
  return { webhook, small, large, asked: (await stack.read(small.runId)).parentRunId };
}

let work: Awaited<ReturnType<typeof aMorningsWork>>;
beforeAll(async () => void (work = await aMorningsWork()));

/** Each page, and a text that shows that it has loaded, in any language. */
const PAGES: [name: string, path: () => string, sign: string | RegExp][] = [
  ['approvals', () => work.large.page, /Assistant|助手/],
  ['handoffs', () => '/approvals/handoffs', 'demo'],
  ['history', () => '/approvals/history', /(Refund|退款) \$5\.00/],
  ['overview', () => '/overview', /Median \d|^中位数/],
  ['runs', () => '/runs', '10092'],
  ['search', () => '/search?q=10086', /Refund \$20\.00 for|退款 \$20\.00/],
  ['waiting run', () => `/runs/${work.small.runId}`, 'tell_customer'],
  ['finished run', () => `/runs/${work.asked}`, 'tell_policy'],
  ['playground', () => `/playground?run=${work.asked}`, /Refund \$20\.00 for|退款 \$20\.00/],
  ['agents', () => '/agents', 'tell_policy'],
  ['policy', () => '/agents?agent=refund@1', /(Approvers|审批人数): 2/],
  ['audit', () => '/audit', 'approval.signed'],
  ['people', () => '/people', 'Support lead'],
  ['keys', () => '/keys', 'Storefront'],
  ['webhooks', () => '/webhooks', 'Pages the support desk'],
  ['deliveries', () => `/webhooks/${work.webhook.id}`, 'run.finished'],
];

describe.each([
  ['desktop', {}],
  ['phone', { ...PHONE, colorScheme: 'dark', locale: 'zh-CN' }],
] as const)('on a %s', (device, options) => {
  test.each(PAGES)('%s fits the width, and has no serious accessibility fault', async (name, path, sign) => {
    const page = await open(path(), options);
    await sees(page.getByRole('main'), sign);
    const { width } = page.viewportSize()!;
    // A screenshot of the full page would squeeze the window for a moment, and catch the graphs being drawn again.
    await page.setViewportSize({ width, height: await page.evaluate(() => document.documentElement.scrollHeight) });
    const faults = await accessibilityFaults(page);
    const { SCREENSHOTS_DIR } = process.env;
    if (SCREENSHOTS_DIR) await page.screenshot({ path: `${SCREENSHOTS_DIR}/${device} ${name}.png` });
    expect(faults).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  });
});
