import { v7 as uuid } from 'uuid';
import { UNDO } from '../graph/routing.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { nodeLabel } from '../runtime/steps/recover-steps.ts';
import { announceWorker, retireWorker } from '../runtime/workers/heartbeats.ts';

/** Tells the other workers that this one is alive, and learns each time which nodes the live workers can run. */
export class Heartbeat {
  readonly ownNodes: string[];
  readonly #id = uuid();
  #nodes = new Set<string>();
  #inTouchSince: number | undefined;

  constructor(private readonly runtime: Runtime) {
    this.ownNodes = runtime.agents.all.flatMap(({ name, version, graph }) =>
      [...graph.nodes.keys(), UNDO].map((node) => nodeLabel(name, version, node)),
    );
  }

  anyWorkerHas(label: string): boolean {
    return this.#nodes.has(label);
  }

  /** An outage of the database ends every lease. A silent worker is dead only once it has had time to renew its own. */
  get hasHadTimeToRenew(): boolean {
    return performance.now() - (this.#inTouchSince ?? Infinity) >= this.runtime.leaseMs / 2;
  }

  async announce(): Promise<void> {
    try {
      this.#nodes = await this.runtime.writer.statement('upkeep', (write) =>
        announceWorker(write, this.#id, this.ownNodes),
      );
      this.#inTouchSince ??= performance.now();
    } catch (error) {
      this.#inTouchSince = undefined;
      throw error;
    }
  }

  async retire(): Promise<void> {
    await this.runtime.writer.statement('upkeep', (write) => retireWorker(write, this.#id));
  }
}
