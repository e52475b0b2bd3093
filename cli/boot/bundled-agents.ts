import express, { type Router } from 'express';
import { afterSales, salesFollowUp, stockQuotes, weather } from '../../agents/index.ts';
import { newSecret } from '../../runtime/access/key-rows.ts';
import { VERSION } from '../../runtime/package.ts';
import { demoCrm } from '../demo/crm.ts';
import { demoShop } from '../demo/shop/index.ts';
import type { DemoStore } from '../demo/store.ts';
import { afterSalesOptions } from './after-sales-options.ts';
import { listen } from './listen.ts';
import type { LoadedConfig } from './load-config.ts';
import type { Settings } from './settings.ts';

/** On servers the demo shop must be asked for, so that a forgotten setting cannot pass made-up refunds off as real. */
export function shopUrlOf({ SHOP_URL, DATABASE_URL }: Settings): string {
  if (SHOP_URL ?? !DATABASE_URL) return SHOP_URL ?? 'demo';
  throw new Error('Set SHOP_URL to your order system or to "demo", or name your own agents in HOLDPOINT_CONFIG.');
}

interface DemoServer {
  url: string;
  close(): Promise<void>;
}

/** The addresses of the demo servers that stand in for a setting. They are given none of its secrets. */
interface Demos {
  shop?: string | undefined;
  crm?: string | undefined;
}

export function bundledConfig(settings: Partial<Settings>, demos: Demos): LoadedConfig {
  const agents = [
    ...afterSales(afterSalesOptions(settings, demos.shop)),
    ...salesFollowUp({
      ...(demos.crm ? { crmUrl: demos.crm } : { crmUrl: settings.CRM_URL, crmToken: settings.CRM_TOKEN }),
      newsUrl: settings.NEWS_URL,
      newsToken: settings.NEWS_TOKEN,
      smtpUrl: settings.SMTP_URL,
      from: settings.SMTP_FROM,
    }),
    stockQuotes({ url: settings.QUOTES_URL, token: settings.QUOTES_TOKEN }),
    weather({
      geocodingUrl: settings.OPEN_METEO_GEOCODING_URL,
      forecastUrl: settings.OPEN_METEO_FORECAST_URL,
      apiKey: settings.OPEN_METEO_API_KEY,
    }),
  ];
  return { config: { agents }, revision: VERSION };
}

export const startDemoShop = (store: DemoStore): Promise<DemoServer> => startDemo(demoShop(store));
export const startDemoCrm = (store: DemoStore): Promise<DemoServer> => startDemo(demoCrm(store));

/** It listens on loopback, at a path that only this process knows. */
async function startDemo(routes: Router): Promise<DemoServer> {
  const listener = await listen('127.0.0.1', 0);
  const path = `/${newSecret()}`;
  listener.serve(express().use(path, routes));
  return { url: listener.url + path, close: () => listener.close() };
}
