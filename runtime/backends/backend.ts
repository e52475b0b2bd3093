import type { KeepJobs, Processor, Queue, Worker, WorkerOptions } from 'bullmq';
import type { PrismaClient } from '../db/generated/client.ts';

/** Carries messages to the other processes, at best once. */
export interface Relay {
  publish(channel: string, message: string): void;
  subscribe(channel: string, listener: (message: string) => void): void;
}

/** All that differs between the embedded stack and servers. It is migrated by the time it is handed out. */
export interface Backend {
  db: PrismaClient;
  /** Absent when this process is the only one. */
  relay: Relay | undefined;
  /** How many finished jobs Bull Board has to show. */
  keptJobs: KeepJobs;
  openQueue(name: string): Queue;
  openWorker<Data>(name: string, processor: Processor<Data>, options: Omit<WorkerOptions, 'connection'>): Worker<Data>;
  /** Rejects when the queue's server takes no write. */
  probeQueue(): Promise<unknown>;
  close(): Promise<void>;
}
