import { z } from 'zod';
import { stateOf } from '../../engine/guards/breaker.ts';
import type { BreakerPolicy } from '../../sdk/policies.ts';
import { found } from '../access/ownership.ts';
import { time, timeOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { readGuard } from './admit.ts';

export const breakerSchema = z.object({
  name: z.string().describe('`tool:`, `model:` or `agent:` and a name.'),
  state: z.enum(['closed', 'open', 'half-open']),
  isForced: z.boolean().describe('An admin opened it, and only a reset closes it.'),
  failures: z.int().describe('Those that count toward `threshold` or, once it has opened, those that opened it.'),
  threshold: z.int(),
  openUntil: time.nullable(),
});

export type BreakerView = z.infer<typeof breakerSchema>;

function declaredBreakers({ agents, models }: Runtime): Map<string, BreakerPolicy> {
  const guarded = [
    ...agents.all.map(({ name, definition }) => [`agent:${name}`, definition.breaker] as const),
    ...agents.all.flatMap(({ tools }) =>
      [...tools].map(([name, { definition }]) => [`tool:${name}`, definition.breaker] as const),
    ),
    ...[...models].map(([name, { settings }]) => [`model:${name}`, settings.breaker] as const),
  ];
  return new Map(guarded.flatMap(([name, policy]) => (policy ? [[name, policy]] : [])));
}

export async function readBreaker(runtime: Runtime, name: string): Promise<BreakerView> {
  const policy = found(declaredBreakers(runtime).get(name), 'breaker');
  const { breaker, now } = await readGuard(runtime.db, name);
  return {
    name,
    state: stateOf(breaker, now),
    isForced: breaker.isForced ?? false,
    failures: breaker.openUntil === undefined ? breaker.failures.length : policy.failures,
    threshold: policy.failures,
    openUntil: timeOf(breaker.openUntil ?? null),
  };
}

export function listBreakers(runtime: Runtime): Promise<BreakerView[]> {
  return Promise.all([...declaredBreakers(runtime).keys()].toSorted().map((name) => readBreaker(runtime, name)));
}
