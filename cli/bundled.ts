import express from 'express';
import { afterSales, httpShop, stripeRefunds } from '../agents/index.ts';
import { VERSION } from '../runtime/package.ts';
import { newSecret } from '../runtime/store/keys.ts';
import { demoShop, type Ledger } from './demo-shop/index.ts';
import { listen } from './listen.ts';
import type { LoadedConfig } from './load-config.ts';
import type { Settings } from './settings.ts';

/** On servers the demo shop must be asked for, so that a forgotten setting cannot pass made-up refunds off as real. */
export function shopUrlOf({ SHOP_URL, DATABASE_URL }: Settings): string {
  if (SHOP_URL ?? !DATABASE_URL) return SHOP_URL ?? 'demo';
  throw new Error('Set SHOP_URL to your order system or to "demo", or name your own agents in HOLDPOINT_CONFIG.');
}

export function bundledConfig(
  url: string,
  { SHOP_TOKEN: token, STRIPE_SECRET_KEY: secretKey }: Partial<Settings>,
): LoadedConfig {
  const shop = httpShop({ url, token });
  return {
    config: { agents: afterSales({ shop: secretKey ? stripeRefunds({ shop, secretKey }) : shop }) },
    revision: VERSION,
  };
}

/** It listens on loopback, at a path that only this process knows. */
export async function startDemoShop(ledger: Ledger): Promise<{ url: string; close(): Promise<void> }> {
  const listener = await listen('127.0.0.1', 0);
  const path = `/${newSecret()}`;
  listener.serve(express().use(path, demoShop(ledger)));
  return { url: listener.url + path, close: () => listener.close() };
}
