import { z } from 'zod';
import type { Agent } from './agent.ts';
import { CHECK_CALL } from './call-runs/gate-agent.ts';
import { checkDefinition, invalidDefinition } from './errors.ts';
import { embeddingSettingsSchema, type EmbeddingSettings } from './models/embedder.ts';
import { parametersOf } from './models/json-schema.ts';
import { modelSettingsSchema, type ModelSettings } from './models/model.ts';
import { callback, identifier } from './policies.ts';
import type { Scorer } from './scorer.ts';
import { definedTool, type Tool } from './tool.ts';

export interface Config {
  /** Two versions of one agent may stand side by side. New runs go to the highest. */
  agents: readonly Agent[];
  /** Served to agents that run elsewhere, over REST and MCP. */
  tools?: readonly Tool[];
  /** By the name that `ctx.model` takes. `default` starts from the `OPENAI_*` settings. */
  models?: Record<string, ModelSettings>;
  /** For recall and semantic caches. It starts from the `OPENAI_*` settings. */
  embeddings?: EmbeddingSettings;
  /** Checks of your own, by the name that an eval case gives under `expect.scorers`. */
  scorers?: Record<string, Scorer>;
}

const configSchema = z.strictObject({
  agents: z.array(z.looseObject({ definition: z.looseObject({}, 'expected an agent made by defineAgent') })),
  tools: z.array(definedTool).optional(),
  models: z.record(identifier, modelSettingsSchema).optional(),
  embeddings: embeddingSettingsSchema.optional(),
  scorers: z.record(identifier, callback).optional(),
});

export function defineConfig(config: Config): Config {
  checkDefinition(configSchema, config, 'The config');
  const labels = config.agents.map(({ name, version }) => `version ${version} of agent "${name}"`);
  const repeated = labels.find((label, index) => labels.indexOf(label) !== index);
  if (repeated) throw invalidDefinition(`The config lists ${repeated} twice.`);
  const { agents, tools = [] } = config;
  if (agents.length + tools.length === 0)
    throw invalidDefinition('The config has no agents and no tools. It needs one of either.');
  for (const tool of tools) {
    if (tool.name === CHECK_CALL)
      throw invalidDefinition(`MCP clients get a tool "${CHECK_CALL}" from Holdpoint. Rename yours.`);
    parametersOf(tool);
  }
  return config;
}
