import pTimeout from 'p-timeout';
import type { Environment } from './settings.ts';

/** A collector that is down must not hold up a shutdown. */
const FLUSH_MS = 2000;

/** Exports traces if an `OTEL_*` setting asks for it. Returns the function that flushes and stops. */
export async function startTelemetry(env: Environment): Promise<() => Promise<void>> {
  const isAsked = env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_TRACES_EXPORTER;
  if (!isAsked) return async () => {};
  const { NodeSDK, resources } = await import('@opentelemetry/sdk-node');
  const sdk = new NodeSDK({
    resource: resources.defaultResource().merge(resources.resourceFromAttributes({ 'service.name': 'holdpoint' })),
    // The process detector would export the command line, and metrics are served at /metrics.
    resourceDetectors: [resources.hostDetector, resources.envDetector],
    metricReaders: [],
    logRecordProcessors: [],
  });
  sdk.start();
  return () => pTimeout(sdk.shutdown(), { milliseconds: FLUSH_MS }).catch(() => {});
}
