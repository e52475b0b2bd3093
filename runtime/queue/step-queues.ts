import type { Job, JobsOptions, Queue } from 'bullmq';
import { within } from '../../engine/within.ts';
import { START } from '../../graph/routing.ts';
import type { Catalog } from '../agents/catalog.ts';
import type { Backend } from '../backends/backend.ts';
import type { StepJob } from '../db/database.ts';

/** A queue that is slower than this counts as down. */
const TIMEOUT_MS = 2000;

export type JobData = Pick<StepJob, 'stepId' | 'runId' | 'dispatch' | 'after' | 'isOpening'>;
type Versioned = Pick<StepJob, 'agent' | 'version'>;

interface Depth {
  waiting: number;
  active: number;
  isPaused: boolean;
  oldestAt: number | null;
}

export function queueName({ agent, version }: Versioned): string {
  return `${agent}@${version}`;
}

export function jobId({ stepId, dispatch }: Pick<JobData, 'stepId' | 'dispatch'>): string {
  return `${stepId}-${dispatch}`;
}

export function asBullJob(step: StepJob): { name: string; data: JobData; opts: JobsOptions } {
  const { agent, node, stepId, runId, dispatch, after, isOpening, place } = step;
  return {
    name: `${agent}.${node}`,
    data: { stepId, runId, dispatch, after, isOpening },
    opts: { jobId: jobId(step), ...place },
  };
}

/** One queue for each version of each agent, so that a step goes only to a worker that has its version. */
export class StepQueues {
  readonly #queues = new Map<string, Queue>();

  constructor(
    private readonly backend: Backend,
    private readonly agents: Catalog,
  ) {}

  of(versioned: Versioned): Queue {
    const name = queueName(versioned);
    // Each operation reports its own failure.
    const queue = this.#queues.get(name) ?? this.backend.openQueue(name).on('error', () => {});
    this.#queues.set(name, queue);
    return queue;
  }

  async dispatch(jobs: StepJob[]): Promise<void> {
    const byQueue = new Map<Queue, StepJob[]>();
    for (const job of jobs) {
      const queue = this.of(job);
      const steps = byQueue.get(queue) ?? [];
      steps.push(job.node === START ? { ...job, node: this.#firstNode(job), isOpening: true } : job);
      byQueue.set(queue, steps);
    }
    await inTime(Promise.all([...byQueue].map(([queue, steps]) => add(queue, steps))));
  }

  find(job: StepJob): Promise<Job | undefined> {
    return inTime(this.of(job).getJob(jobId(job)));
  }

  async depth(versioned: Versioned): Promise<Depth> {
    const queue = this.of(versioned);
    const counts = queue.getJobCounts('waiting', 'prioritized', 'active');
    const asked = Promise.all([counts, queue.isPaused(), queue.getWaiting(0, 0), queue.getPrioritized(0, 0)]);
    const [{ waiting = 0, prioritized = 0, active = 0 }, isPaused, ...heads] = await inTime(asked);
    const times = heads.flat().map(({ timestamp }) => timestamp);
    return { waiting: waiting + prioritized, active, isPaused, oldestAt: times.length > 0 ? Math.min(...times) : null };
  }

  /** Holdpoint pauses agents and never queues, but BullMQ's own tools can. */
  async resume(versioned: Versioned): Promise<void> {
    await inTime(this.of(versioned).resume());
  }

  async probe(): Promise<void> {
    await inTime(this.backend.probeQueue());
  }

  async close(): Promise<void> {
    await Promise.all([...this.#queues.values()].map((queue) => queue.close()));
  }

  /** The job that takes a run's input in goes on to its first node, so it is named after that, if it is known beforehand. */
  #firstNode({ agent, version }: Versioned): string {
    const { edges = [], branches = [] } = this.agents.find(agent, version)?.graph.nodes.get(START) ?? {};
    return (edges.length === 1 && branches.length === 0 && edges[0]) || START;
  }
}

function add(queue: Queue, steps: StepJob[]): Promise<unknown> {
  const jobs = steps.map(asBullJob);
  const [first] = jobs;
  // On the embedded stack, a bulk of one is much slower.
  return first && jobs.length === 1 ? queue.add(first.name, first.data, first.opts) : queue.addBulk(jobs);
}

function inTime<Value>(answer: Promise<Value>): Promise<Value> {
  return within(TIMEOUT_MS, answer, () => {
    throw new Error('The queue did not answer in time.');
  });
}
