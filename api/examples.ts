/** The bodies with which `/docs` fills "Try it". Left to itself it fills in every field, which few routes accept. */
import type { z } from 'zod';
import { exampleOf, firstRequest } from '../runtime/agents/first-request.ts';
import type { Agent } from '../sdk/agent.ts';

/** `agents` are those that the reader may know of. A route that is not named here gets its required fields. */
export function exampleBody(
  routeName: string,
  schema: z.core.JSONSchema.JSONSchema,
  agents: readonly Agent[],
): unknown {
  const requests = agents.filter(({ isInternal }) => !isInternal).map(firstRequest);
  const run = (requests.find(({ isValid }) => isValid) ?? requests[0])?.body ?? { agent: 'your-agent', input: {} };
  const particular: Record<string, object> = {
    submitRun: run,
    createSchedule: { cron: '0 9 1 1 *', run },
    extendApproval: { expiresAt: '2100-01-01T00:00:00Z' },
    createKey: { name: 'example', role: 'viewer' },
    createWebhook: { url: 'https://receiver.example/holdpoint' },
    // With a time that has yet to come, one click would act on every run.
    retryRuns: { before: '2000-01-01T00:00:00Z' },
    cancelRuns: { before: '2000-01-01T00:00:00Z' },
  };
  return particular[routeName] ?? exampleOf(schema);
}
