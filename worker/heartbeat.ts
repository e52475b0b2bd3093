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
  #inTouchSince = Infinity;
  #announcedAt = -Infinity;

  constructor(private readonly runtime: Runtime) {
    this.ownNodes = runtime.agents.all.flatMap(({ name, version, graph }) =>
      [...graph.nodes.keys(), UNDO].map((node) => nodeLabel(name, version, node)),
    );
  }

  anyWorkerHas(label: string): boolean {
    return this.#nodes.has(label);
  }

  /**
   * An outage of the database ends every lease, and a process that stands still outlasts its own. A silent worker is dead only
   * once it has had time to renew.
   */
  get hasHadTimeToRenew(): boolean {
    return this.#isInTouch && performance.now() - this.#inTouchSince >= this.runtime.leaseMs / 2;
  }

  async announce(): Promise<void> {
    try {
      this.#nodes = await this.runtime.writer.statement('upkeep', (write) =>
        announceWorker(write, this.#id, this.ownNodes),
      );
      if (!this.#isInTouch) this.#inTouchSince = performance.now();
      this.#announcedAt = performance.now();
    } catch (error) {
      this.#announcedAt = -Infinity;
      throw error;
    }
  }

  async retire(): Promise<void> {
    await this.runtime.writer.statement('upkeep', (write) => retireWorker(write, this.#id));
  }

  /** Leases are renewed every quarter, so none can have ended for want of a turn before this. */
  get #isInTouch(): boolean {
    return performance.now() - this.#announcedAt < (this.runtime.leaseMs * 3) / 4;
  }
}
