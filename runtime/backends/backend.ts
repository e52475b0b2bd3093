import type { KeepJobs, Queue, Worker, WorkerOptions } from 'bullmq';
import type { RawSql } from '../db/database.ts';
import type { PrismaClient } from '../db/generated/client.ts';

/** Carries messages to the other processes, at best once. */
export interface Relay {
  publish(channel: string, message: string): void;
  subscribe(channel: string, listener: (message: string) => void): void;
}

/** All that differs between the embedded stack and servers. It is migrated by the time it is handed out. */
export interface Backend {
  db: PrismaClient;
  /** For the few queries that every run makes. Their parameters and columns must be text, numbers, booleans, times or JSON. */
  direct: RawSql;
  /** Absent when this process is the only one. */
  relay: Relay | undefined;
  /** How many finished jobs Bull Board has to show. */
  keptJobs: KeepJobs;
  openQueue(name: string): Queue;
  /** It has no processor, so it takes a job only when asked to. */
  openWorker<Data>(name: string, options: Omit<WorkerOptions, 'connection'>): Worker<Data>;
  /** Ends one other worker's wait for a job of this worker's queue. */
  wakeWorker(worker: Pick<Worker, 'toKey'>): void;
  /** Rejects when the queue's server takes no write. */
  probeQueue(): Promise<unknown>;
  close(): Promise<void>;
}
