import { afterAll, afterEach, beforeAll, expect, jest } from '@jest/globals';
import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { launchChromium } from '../support/chromium.ts';
import type { Stack } from '../support/stack.ts';

export const PHONE = { viewport: { width: 390, height: 844 } };

/** One Chromium for a file. A test fails if any page that it opened logged an error or asked another host for anything. */
export function useBrowser(stack: Pick<Stack, 'url' | 'key'>, otherOrigins: string[] = []) {
  let browser: Browser;
  let problems: string[] = [];
  jest.setTimeout(180_000);
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());
  afterEach(async () => {
    const seen = problems;
    await Promise.all(browser.contexts().map((context) => context.close()));
    problems = [];
    expect(seen).toEqual([]);
  });

  interface Options extends BrowserContextOptions {
    /** Null stays signed out. */
    key?: string | null;
    /** Chromium logs an error for each request that fails. These match the ones that the test provokes. */
    provokes?: RegExp;
  }

  return async function open(path: string, { key = stack.key, provokes, ...options }: Options = {}) {
    const context = await browser.newContext({
      baseURL: stack.url,
      viewport: { width: 1440, height: 900 },
      reducedMotion: 'reduce',
      ...options,
    });
    if (key) await context.request.post('/sign-in', { data: { key }, headers: { origin: stack.url } });
    const page = await context.newPage();
    page.on('pageerror', (error) => problems.push(String(error)));
    page.on('console', (message) => {
      const isProvoked = provokes?.test(message.text());
      if (message.type() === 'error' && !isProvoked) problems.push(message.text());
    });
    const hosts = [stack.url, new URL(path, stack.url).origin, ...otherOrigins];
    page.on('request', (request) => {
      if (!hosts.some((origin) => request.url().startsWith(origin))) problems.push(`Asked for ${request.url()}`);
    });
    await page.goto(path);
    return page;
  };
}

export const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });

export const sees = (within: Page | Locator, text: string | RegExp) =>
  within.getByText(text).filter({ visible: true }).first().waitFor();

/** What axe finds serious or critical on the page as it stands. */
export async function accessibilityFaults(page: Page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}
