import type { Config } from '../../sdk/config.ts';
import type { Agent } from '../../sdk/agent.ts';
import { loadConfig } from '../load-config.ts';
import type { Settings } from '../settings.ts';

/** Lends the user's config, or else the bundled agents. Those read the demo shop, whatever `SHOP_URL` says. */
export async function withConfig<Value>(settings: Settings, work: (config: Config) => Promise<Value>): Promise<Value> {
  const own = await loadConfig(settings.HOLDPOINT_CONFIG);
  if (own) return work(own.config);
  const { bundledConfig, startDemoShop } = await import('../bundled.ts');
  const shop = await startDemoShop({
    entries: async () => [],
    record: () => Promise.reject(new Error('An eval sends no effect.')),
  });
  return work(bundledConfig(shop.url, {}).config).finally(() => shop.close());
}

/** The highest version of each, which is the one that new runs go to. */
export function latestAgents({ agents }: Config): Agent[] {
  return agents.filter(({ name, version }) => !agents.some((other) => other.name === name && other.version > version));
}
