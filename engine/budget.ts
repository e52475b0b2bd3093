import type { Failure } from '../graph/errors.ts';
import type { Limits } from '../sdk/agent.ts';
import type { Usage } from '../sdk/models/usage.ts';

/** A run's limits, as one execution of a step spends them. */
export class Budget {
  #spentMs: number;
  #backoffMs = 0;
  #since = performance.now();
  #excluded = 0;

  constructor(
    readonly limits: Limits,
    workedMs: number,
  ) {
    this.#spentMs = workedMs;
  }

  get workedMs(): number {
    return this.#spentMs + this.#backoffMs + (this.#excluded > 0 ? 0 : performance.now() - this.#since);
  }

  get remainingMs(): number {
    return (this.limits.workMs ?? Infinity) - this.workedMs;
  }

  /** Charges a backoff in advance, or returns false if it does not fit. Those of one execution pass side by side. */
  backOff(ms: number): boolean {
    if (ms - this.#backoffMs >= this.remainingMs) return false;
    this.#backoffMs = Math.max(this.#backoffMs, ms);
    return true;
  }

  /** The clock stands still for an effect, so that a slow one cannot cost the run its chance to report it. */
  async excluding<Value>(work: () => Promise<Value>): Promise<Value> {
    if (this.#excluded++ === 0) this.#spentMs += performance.now() - this.#since;
    try {
      return await work();
    } finally {
      if (--this.#excluded === 0) this.#since = performance.now();
    }
  }

  checkTime(): Failure | undefined {
    if (this.remainingMs > 0) return undefined;
    return { code: 'TIME_LIMIT', message: `The run used up its ${this.limits.workMs} ms of working time.` };
  }

  /** The limit that forbids another call, if one does. */
  async check(readUsage: () => Promise<Usage>): Promise<Failure | undefined> {
    const { tokens = Infinity, costUsd: maxCost = Infinity } = this.limits;
    if (tokens === Infinity && maxCost === Infinity) return this.checkTime();
    const { inputTokens, outputTokens, costUsd } = await readUsage();
    if (inputTokens + outputTokens >= tokens) {
      return {
        code: 'TOKEN_LIMIT',
        message: `The run used ${inputTokens + outputTokens} tokens, and may use ${tokens}.`,
      };
    }
    if (costUsd === null && maxCost < Infinity) {
      return {
        code: 'COST_LIMIT',
        message:
          'The run has a cost limit, but used a model of unknown price. Set its "price", and see that it reports its usage.',
      };
    }
    if ((costUsd ?? 0) >= maxCost) {
      return { code: 'COST_LIMIT', message: `The run cost $${costUsd}, and may cost $${maxCost}.` };
    }
    return this.checkTime();
  }
}
