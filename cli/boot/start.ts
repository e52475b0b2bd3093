import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { createWorkerApi } from '../../api/server.ts';
import { digestOfSecret } from '../../runtime/access/key-rows.ts';
import { registerChannels } from '../../runtime/notifications/channels.ts';
import { createRuntime, type Runtime } from '../../runtime/runtime.ts';
import { withCallAgents } from '../../sdk/call-runs/with-call-agents.ts';
import { startWorker, type RunningWorker } from '../../worker/start-worker.ts';
import type { Supervisor } from '../../worker/step/supervisor.ts';
import { openDemoStore } from '../demo/store.ts';
import { bundledConfig, shopUrlOf, startDemoCrm, startDemoShop } from './bundled-agents.ts';
import { listen } from './listen.ts';
import type { LoadedConfig } from './load-config.ts';
import { modelsOf } from './models.ts';
import { openBackend } from './open-backend.ts';
import { openChannels, slackSettingsOf } from './open-channels.ts';
import { openIdentityProvider } from './open-identity-provider.ts';
import { openRecall } from './open-recall.ts';
import { routeDependencies } from './route-dependencies.ts';
import type { Settings } from './settings.ts';

const DEFAULT_PORT = 3000;
const DAY_MS = 86_400_000;

/** `start` is the other two in one process. */
export type Part = 'start' | 'api' | 'worker';

export interface Started {
  runtime: Runtime;
  worker: RunningWorker | undefined;
  /** Absent for a worker that was given no port. */
  url: string | undefined;
  greeting: string | undefined;
  stop(): Promise<void>;
}

/** Builds the parts and hands them their dependencies. With no config of the user's, it runs the bundled agents. */
export async function start(
  part: Part,
  settings: Settings,
  own: LoadedConfig | undefined,
  log: Logger,
  supervisor?: Supervisor,
): Promise<Started> {
  if (part !== 'start' && !settings.DATABASE_URL) {
    throw new Error(`"holdpoint ${part}" needs DATABASE_URL and REDIS_URL. Without servers, use "holdpoint start".`);
  }
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  /** What has been opened, to be closed in reverse. */
  const opened: { close(): Promise<void> }[] = [];
  function keep<Resource extends (typeof opened)[number]>(resource: Resource): Resource {
    opened.push(resource);
    return resource;
  }
  async function stop(): Promise<void> {
    closing.abort();
    for (const resource of opened.splice(0).toReversed()) await resource.close();
  }

  try {
    const shopUrl = own ? undefined : shopUrlOf(settings);
    const port = settings.PORT ?? (part === 'worker' ? undefined : DEFAULT_PORT);
    const listener = port === undefined ? undefined : keep(await listen(settings.HOST, port));
    const backend = keep(await openBackend(settings, log));
    const demo = shopUrl === 'demo' ? keep(await startDemoShop(await openDemoStore(backend.db))) : undefined;
    const crm =
      !own && settings.CRM_URL === 'demo' ? keep(await startDemoCrm(await openDemoStore(backend.db))) : undefined;
    const { config, revision } = own ?? bundledConfig(settings, { shop: demo?.url, crm: crm?.url });
    const models = modelsOf(config.models, settings);
    const recall = await openRecall(backend, config, settings, log);
    const channels = await openChannels(settings);
    const runtime = keep(
      createRuntime({
        backend,
        agents: withCallAgents(config.agents, config.tools),
        models,
        recall,
        leaseMs: settings.HOLDPOINT_LEASE_MS,
        eventRetentionMs: settings.HOLDPOINT_EVENT_DAYS && settings.HOLDPOINT_EVENT_DAYS * DAY_MS,
        capturesContent: settings.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT,
        auditSecret: settings.HOLDPOINT_AUDIT_SECRET,
        allowsPrivateWebhooks: settings.HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS,
        publicUrl: settings.HOLDPOINT_PUBLIC_URL,
        noticeLanguage: settings.HOLDPOINT_NOTIFY_LANGUAGE,
        channelUrls: channels.map(({ url }) => url),
        identityProvider: await openIdentityProvider(settings),
        // The embedded stack keeps one in its data folder.
        hasStandingAdmin: Boolean(settings.HOLDPOINT_ADMIN_KEY) || !settings.DATABASE_URL,
        log,
      }),
    );
    // Moves the listener to the end, so that it closes before the database and requests in flight can finish.
    if (listener) opened.push(...opened.splice(opened.indexOf(listener), 1));

    await registerChannels(runtime, channels);
    const working = {
      channels,
      concurrency: settings.HOLDPOINT_CONCURRENCY,
      revision: settings.HOLDPOINT_REVISION ?? revision,
      retentionMs: settings.HOLDPOINT_RETENTION_DAYS && settings.HOLDPOINT_RETENTION_DAYS * DAY_MS,
      supervisor,
    };
    const worker = part === 'api' ? undefined : keep(await startWorker(runtime, working));
    const lifecycle = { closing: closing.signal, worker };
    if (part === 'worker' || !listener) {
      const { HOLDPOINT_ADMIN_KEY: key } = settings;
      listener?.serve(createWorkerApi(routeDependencies(settings, runtime, key && digestOfSecret(key), lifecycle)));
      return { runtime, worker, url: listener?.url, greeting: undefined, stop };
    }

    const slack = slackSettingsOf(settings);
    if (slack) keep((await import('../../runtime/notifications/slack/listen.ts')).listenToSlack(runtime, slack));
    // A worker is spared the memory of the routes and of Bull Board.
    const { serveApi } = await import('./serve-api.ts');
    const circumstances = {
      ...lifecycle,
      hasDemoShop: demo !== undefined,
      ownAgent: own?.config.agents[0]?.name,
      readsByRules: !own && !models.has('default'),
    };
    return {
      runtime,
      worker,
      url: listener.url,
      stop,
      greeting: await serveApi(listener, settings, runtime, circumstances),
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
