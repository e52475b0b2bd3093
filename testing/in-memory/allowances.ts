import type { AllowanceClaim } from '../../engine/journal.ts';

export class InMemoryAllowances {
  /** By tool name. */
  readonly suspended = new Set<string>();
  /** By call. */
  readonly #uses = new Map<string, AllowanceClaim & { at: number }>();

  constructor(private readonly now: () => number) {}

  allows({ tool, key, currency, amount, total, perMs }: AllowanceClaim): boolean {
    const since = this.now() - perMs;
    const used = [...this.#uses.values()]
      .filter((use) => use.tool === tool && use.key === key && use.currency === currency && use.at > since)
      .reduce((sum, use) => sum + use.amount, 0);
    return !this.suspended.has(tool) && amount <= total - used;
  }

  use(callId: string, claim: AllowanceClaim): void {
    this.#uses.set(callId, { ...claim, at: this.now() });
  }

  giveBack(callId: string, kept = 0): void {
    const use = this.#uses.get(callId);
    if (use && kept > 0) use.amount = kept;
    else this.#uses.delete(callId);
  }
}
