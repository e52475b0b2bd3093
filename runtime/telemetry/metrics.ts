import { Counter, Histogram, Registry } from 'prom-client';
import type { Call } from '../../engine/journal.ts';

/** From a node that does nothing to a model that thinks for minutes. */
const SECONDS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300];

/** What this process has done, counted in memory. A label's values come from the config or the code, never from a caller. */
export class Metrics {
  readonly registry = new Registry();

  readonly runsEnded = this.#counter('runs_ended_total', 'Runs that ended.', ['agent', 'status']);
  readonly steps = this.#histogram('step_duration_seconds', 'Executions of steps.', ['agent', 'node', 'result']);
  readonly requests = this.#histogram('http_request_duration_seconds', 'API requests.', ['method', 'route', 'status']);
  readonly #attempts = this.#histogram('call_duration_seconds', 'Attempts of calls.', ['kind', 'name', 'result']);
  readonly #tokens = this.#counter('model_tokens_total', 'Tokens that models reported.', ['agent', 'model', 'type']);
  readonly #cost = this.#counter('model_cost_usd_total', 'Cost of model calls of known price.', ['agent', 'model']);
  readonly #unpriced = this.#counter('model_unpriced_calls_total', 'Model calls of unknown price.', ['agent', 'model']);

  countAttempt({ kind, name, status }: Call, seconds: number): void {
    this.#attempts.observe({ kind, name, result: status === 'succeeded' ? 'succeeded' : 'failed' }, seconds);
  }

  /** For a model call that has finished. Its usage covers all its attempts. */
  countUsage(agent: string, { name: model, status, usage }: Call): void {
    if (!usage && status !== 'succeeded') return;
    // The numbers are a provider's, and a counter throws on a negative one.
    this.#tokens.inc({ agent, model, type: 'input' }, Math.max(usage?.inputTokens ?? 0, 0));
    this.#tokens.inc({ agent, model, type: 'output' }, Math.max(usage?.outputTokens ?? 0, 0));
    if (typeof usage?.costUsd === 'number') this.#cost.inc({ agent, model }, Math.max(usage.costUsd, 0));
    else this.#unpriced.inc({ agent, model });
  }

  #counter<const Label extends string>(name: string, help: string, labelNames: Label[]): Counter<Label> {
    return new Counter({ name: `holdpoint_${name}`, help, labelNames, registers: [this.registry] });
  }

  #histogram<const Label extends string>(name: string, help: string, labelNames: Label[]): Histogram<Label> {
    return new Histogram({ name: `holdpoint_${name}`, help, labelNames, buckets: SECONDS, registers: [this.registry] });
  }
}
