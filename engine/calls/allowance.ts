import type { RunIdentity } from '../../sdk/runs.ts';
import type { Tool } from '../../sdk/tool.ts';
import { sentArguments, type AllowanceClaim, type Call } from '../journal.ts';

/** A call within an allowance may be sent if its sum can still be reserved then. If it cannot, it must `askInstead`. */
export interface Allowed {
  claim: AllowanceClaim;
  askInstead(): Promise<never>;
}

/** What a call would take of its tool's allowance. It has no claim if its own sum rules it out. */
export function claimOf({ name, definition }: Tool, call: Call, identity: RunIdentity): AllowanceClaim | undefined {
  const { allowance } = definition;
  if (!allowance || !call.money) return undefined;
  const { amount, currency } = call.money;
  const [each, total] = [allowance.each, allowance.total].map((sums) => new Map(Object.entries(sums)).get(currency));
  // A negative sum would add to what is left.
  if (each === undefined || total === undefined || amount <= 0 || amount > each) return undefined;
  const key = allowance.key?.(structuredClone(sentArguments(call)), { ...identity }) ?? null;
  return { tool: name, key: key === null ? null : String(key), amount, currency, total, perMs: allowance.perMs };
}
