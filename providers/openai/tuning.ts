import type { ModelRequest } from '../../sdk/models/model.ts';
import type { Target } from './protocol.ts';

/** A request's body, with `providerOptions.openai` as further fields. `serviceTier` and `service_tier` are the same. */
export function withOwnFields(body: object, { providerOptions }: ModelRequest): object {
  const { reasoningEffort: _inBody, ...own } = providerOptions?.openai ?? {};
  const snakeCase = (name: string): string => name.replaceAll(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return Object.fromEntries([
    ...Object.entries(own).map(([name, value]) => [snakeCase(name), value]),
    ...Object.entries(body).filter(([, value]) => value !== undefined),
  ]);
}

export function effortOf({ reasoningEffort, providerOptions }: ModelRequest, { refused }: Target): unknown {
  return providerOptions?.openai?.reasoningEffort ?? (refused.has('reasoning_effort') ? undefined : reasoningEffort);
}
