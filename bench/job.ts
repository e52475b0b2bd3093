/** The work that every contender is given, and how it is driven and checked. */
import { createHash, randomUUID } from 'node:crypto';
import pLimit from 'p-limit';

export interface Job {
  seed: string;
  steps: number;
  bytes: number;
  /** Holdpoint makes the steps as calls of one node: reads, and last an effect. To a peer they are steps like any other. */
  areCalls?: boolean | undefined;
}

export interface Load extends Omit<Job, 'seed'> {
  runs: number;
  inFlight: number;
}

export interface Timing {
  ms: number;
  latenciesMs: number[];
}

export interface Engine {
  /** Resolves to the run's id, once it has ended. */
  run(job: Job): Promise<string>;
  /** What the run has stored. */
  read(id: string): Promise<string[]>;
}

/** What a step appends: text that PostgreSQL cannot compress, and that a reader can work out again. */
export function payload({ seed, bytes }: Pick<Job, 'seed' | 'bytes'>, step: number): string {
  return createHash('shake128', { outputLength: (bytes * 3) / 4 })
    .update(`${seed}/${step}`)
    .digest('base64');
}

export async function inParallel(count: number, inFlight: number, work: () => Promise<unknown>): Promise<void> {
  await pLimit(inFlight).map(Array.from({ length: count }), work);
}

/** Times loads on an engine. Checking is a call of its own, so that it is in no measurement. */
export class Driver {
  readonly #unchecked = new Map<string, Job>();

  constructor(private readonly engine: Engine) {}

  async drive({ runs, inFlight, ...shape }: Load): Promise<Timing> {
    const latenciesMs: number[] = [];
    const began = performance.now();
    await inParallel(runs, inFlight, async () => {
      const job = { seed: randomUUID(), ...shape };
      const sent = performance.now();
      this.#unchecked.set(await this.engine.run(job), job);
      latenciesMs.push(performance.now() - sent);
    });
    return { ms: performance.now() - began, latenciesMs };
  }

  async check(): Promise<void> {
    for (const [id, job] of this.#unchecked) {
      const log = await this.engine.read(id);
      if (log.length !== job.steps || log.some((text, step) => text !== payload(job, step)))
        throw new Error(`Run ${id} did not store what its ${job.steps} steps appended.`);
    }
    this.#unchecked.clear();
  }
}
