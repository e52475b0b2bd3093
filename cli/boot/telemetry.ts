import type { NodeSDK } from '@opentelemetry/sdk-node';
import pTimeout from 'p-timeout';
import type { Environment } from './settings.ts';

/** A collector that is down must not hold up a shutdown. */
const FLUSH_MS = 2000;

export function isTelemetryAsked(env: Environment): boolean {
  return Boolean(env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_TRACES_EXPORTER);
}

/** Exports traces if an `OTEL_*` setting asks for it. Returns the function that flushes and stops. */
export async function startTelemetry(env: Environment): Promise<() => Promise<void>> {
  if (!isTelemetryAsked(env)) return async () => {};
  const sdk = await startSdk();
  return () => pTimeout(sdk.shutdown(), { milliseconds: FLUSH_MS }).catch(() => {});
}

export async function startSdk({ samplesAll = false } = {}): Promise<NodeSDK> {
  const { NodeSDK, resources, tracing } = await import('@opentelemetry/sdk-node');
  const sdk = new NodeSDK({
    resource: resources.defaultResource().merge(resources.resourceFromAttributes({ 'service.name': 'holdpoint' })),
    // The process detector would export the command line, and metrics are served at /metrics.
    resourceDetectors: [resources.hostDetector, resources.envDetector],
    ...(samplesAll && { sampler: new tracing.AlwaysOnSampler() }),
    metricReaders: [],
    logRecordProcessors: [],
  });
  sdk.start();
  return sdk;
}
