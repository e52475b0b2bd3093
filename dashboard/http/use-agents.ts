import type { UseQueryResult } from '@tanstack/react-query';
import type { AgentView } from '../../api/types.ts';
import type { Page } from '../../client/index.ts';
import { useResource } from './use-resource.ts';

export function useAgents(): UseQueryResult<Page<AgentView>> {
  return useResource('/agents');
}

export function useAgentNames({ submittable = false } = {}): string[] {
  const agents = useAgents().data?.data.filter(({ isInternal }) => !(submittable && isInternal));
  return [...new Set(agents?.map(({ name }) => name))];
}

/** That version of an agent or, with none named, its latest. */
export function useAgent(name: string | undefined, version?: number): AgentView | undefined {
  const versions = useAgents().data?.data.filter((agent) => agent.name === name) ?? [];
  if (version !== undefined) return versions.find((agent) => agent.version === version);
  return versions.toSorted((one, other) => other.version - one.version)[0];
}
