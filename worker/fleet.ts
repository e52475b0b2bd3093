import { v7 as uuid } from 'uuid';
import type { Runtime } from '../runtime/runtime.ts';
import { nodeLabel } from '../runtime/store/recovery.ts';
import { announceWorker, retireWorker } from '../runtime/store/workers.ts';

/** Which nodes the live workers can run, as of this worker's last announcement. */
export class Fleet {
  readonly ownNodes: string[];
  readonly #id = uuid();
  #nodes = new Set<string>();

  constructor(private readonly runtime: Runtime) {
    this.ownNodes = runtime.agents.all.flatMap(({ name, version, graph }) =>
      [...graph.nodes.keys()].map((node) => nodeLabel(name, version, node)),
    );
  }

  has(label: string): boolean {
    return this.#nodes.has(label);
  }

  async announce(): Promise<void> {
    this.#nodes = await this.runtime.writer.statement('upkeep', (write) =>
      announceWorker(write, this.#id, this.ownNodes),
    );
  }

  async retire(): Promise<void> {
    await this.runtime.writer.statement('upkeep', (write) => retireWorker(write, this.#id));
  }
}
