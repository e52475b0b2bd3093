import type { Agent } from '../../sdk/agent.ts';
import type { Config } from '../../sdk/config.ts';
import type { DemoStore } from '../demo/store.ts';
import { loadConfig } from './load-config.ts';
import type { Settings } from './settings.ts';

/** Runs `work` with the user's config, or else with the bundled agents, which read the demo shop and CRM, whatever the settings say. */
export async function withConfig<Value>(settings: Settings, work: (config: Config) => Promise<Value>): Promise<Value> {
  const own = await loadConfig(settings.HOLDPOINT_CONFIG);
  if (own) return work(own.config);
  const { bundledConfig, startDemoCrm, startDemoShop } = await import('./bundled-agents.ts');
  const store: DemoStore = {
    entries: async () => [],
    record: () => Promise.reject(new Error('An eval sends no effect.')),
  };
  const [shop, crm] = await Promise.all([startDemoShop(store), startDemoCrm(store)]);
  // The other services have no demo. They count as set up, and a real read of one fails without leaving this machine.
  const nowhere = `${crm.url}/give-this-tool-a-result-in-the-case`;
  const unserved = {
    QUOTES_URL: nowhere,
    OPEN_METEO_GEOCODING_URL: nowhere,
    OPEN_METEO_FORECAST_URL: nowhere,
    SMTP_URL: `smtp://${new URL(nowhere).host}`,
    SMTP_FROM: 'sales@holdpoint.example',
  };
  const { config } = bundledConfig(unserved, { shop: shop.url, crm: crm.url });
  return work(config).finally(() => Promise.all([shop.close(), crm.close()]));
}

/** The highest version of each, which is the one that new runs go to. */
export function latestAgents({ agents }: Config): Agent[] {
  return agents.filter(({ name, version }) => !agents.some((other) => other.name === name && other.version > version));
}
