import type { Logger } from 'pino';
import { DEFAULT_EVENT_RETENTION_MS } from '../engine/events.ts';
import type { Agent } from '../sdk/agent.ts';
import type { Models } from '../sdk/models/model.ts';
import type { IdentityProvider } from './access/identity-provider.ts';
import { Catalog } from './agents/catalog.ts';
import type { Backend } from './backends/backend.ts';
import { batched, batchedBy } from './db/batch.ts';
import type { RunSignal, Sql } from './db/database.ts';
import { Writer } from './db/writer.ts';
import { WITHOUT_EMBEDDINGS, type RecallSetup } from './memory/recall-mode.ts';
import { Bus } from './queue/bus.ts';
import { StepQueues } from './queue/step-queues.ts';
import { insertRuns, type NewRun, type Turn } from './runs/insert-run.ts';
import { RunNews } from './runs/run-news.ts';
import { selectRunsById, type StoredRun } from './runs/select-runs.ts';
import { Metrics } from './telemetry/metrics.ts';
import { StateCache } from './threads/state-cache.ts';

export interface RuntimeParts {
  backend: Backend;
  agents: readonly Agent[];
  models: Models;
  recall?: RecallSetup;
  leaseMs: number;
  eventRetentionMs?: number | undefined;
  auditSecret?: string | undefined;
  allowsPrivateWebhooks?: boolean;
  /** The origin at which browsers reach the dashboard. */
  publicUrl?: string | undefined;
  /** Of the webhooks that stand for Slack and e-mail in this process's settings. */
  channelUrls?: readonly string[];
  /** Of what is sent to them. The default is English. */
  noticeLanguage?: 'en' | 'zh' | undefined;
  identityProvider?: IdentityProvider | undefined;
  /** The operator has a way in that no request can revoke, such as a key in the settings. */
  hasStandingAdmin?: boolean;
  log: Logger;
  /** Whether spans carry messages, arguments and results. */
  capturesContent?: boolean;
}

/** What the API and the worker share. */
export interface Runtime extends Omit<RuntimeParts, 'agents'> {
  /** For reading. Writes go through `writer`. */
  db: Sql;
  writer: Writer;
  recall: RecallSetup;
  eventRetentionMs: number;
  agents: Catalog;
  queues: StepQueues;
  states: StateCache;
  metrics: Metrics;
  /** By run id: its news and live events. By thread id: it has new messages. */
  signals: Bus<RunSignal>;
  /** For readers: the same, with what was lost on the way made up for. */
  news: RunNews;
  /** By run id: it is ending, so its steps in flight should stop. */
  stops: Bus<null>;
  /** Stores a run on a thread of its own. Calls that come together share a statement, as do those of `selectRun`. */
  insertLoneRun(run: NewRun): Promise<Turn | undefined>;
  /** Finds a run of any tenant, so the caller must check whose it is. */
  selectRun(id: string): Promise<StoredRun | undefined>;
  /** Leaves the backend open. */
  close(): Promise<void>;
}

export function createRuntime(parts: RuntimeParts): Runtime {
  const { backend, leaseMs, log } = parts;
  const { db, direct, relay } = backend;
  const agents = new Catalog(parts.agents);
  const queues = new StepQueues(backend, agents);
  const signals = new Bus<RunSignal>(relay, 'holdpoint:signals');
  const stops = new Bus<null>(relay, 'holdpoint:stops');
  const metrics = new Metrics();
  const writer = new Writer({ db, direct, leaseMs, queues, signals, stops, metrics, log });
  return {
    ...parts,
    recall: parts.recall ?? WITHOUT_EMBEDDINGS,
    eventRetentionMs: parts.eventRetentionMs ?? DEFAULT_EVENT_RETENTION_MS,
    db,
    writer,
    queues,
    signals,
    news: new RunNews({ db, signals, leaseMs, log }),
    stops,
    metrics,
    agents,
    states: new StateCache(db, new Bus(relay, 'holdpoint:erasures')),
    insertLoneRun: batched((runs) => writer.statement('run.submit', (write) => insertRuns(write, runs))),
    selectRun: batchedBy('id', (ids) => selectRunsById(direct, ids)),
    async close() {
      writer.close();
      await queues.close();
    },
  };
}
