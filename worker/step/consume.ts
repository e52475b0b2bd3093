import type { Worker } from 'bullmq';
import { queueName, type JobData } from '../../runtime/queue/step-queues.ts';
import type { Agent } from '../../sdk/agent.ts';
import type { WorkerDependencies } from '../dependencies.ts';
import { takeJob } from './take-job.ts';

/** Takes the jobs of one version of an agent. */
export function consume(worker: WorkerDependencies, agent: Agent, concurrency: number): Worker<JobData> {
  const { backend, leaseMs, log } = worker;
  const queue = queueName({ agent: agent.name, version: agent.version });
  const options = {
    concurrency,
    lockDuration: leaseMs,
    stalledInterval: Math.ceil(leaseMs / 4),
    // A stalled job fails, so that the sweeper counts the crash and gives the step a new one.
    maxStalledCount: 0,
    runRetryDelay: 250,
    removeOnComplete: backend.keptJobs,
    removeOnFail: backend.keptJobs,
  };
  return backend
    .openWorker<JobData>(queue, (job) => takeJob(worker, agent, job.data), options)
    .on('error', (error) => log.debug({ queue, reason: error.message }, 'The queue reported an error.'));
}
