import { trace } from '@opentelemetry/api';
import type { Environment } from '../../boot/settings.ts';
import { isTelemetryAsked, startSdk } from '../../boot/telemetry.ts';
import { CheckFailure } from './check-failure.ts';

const ADVICE =
  'See that the collector is up, and check OTEL_EXPORTER_OTLP_ENDPOINT, its _PROTOCOL and its _HEADERS. HTTP is usually on port 4318.';

/** Sends a span through the real exporter, so that its protocol, headers and certificates are tried too. */
export async function checkCollector(env: Environment): Promise<string | undefined> {
  const isOff = env.OTEL_SDK_DISABLED?.trim().toLowerCase() === 'true';
  const staysHere = /^\s*(none|console)\s*$/.test(env.OTEL_TRACES_EXPORTER ?? '');
  if (!isTelemetryAsked(env) || isOff || staysHere) return undefined;

  // The exporter would pass over a bad URL without a word, and use its default.
  const endpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  const isGrpc = (env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL) === 'grpc';
  if (endpoint && !isGrpc && !(/^\s*https?:/i.test(endpoint) && URL.canParse(endpoint)))
    throw new CheckFailure(
      'Its endpoint is not a URL.',
      'Set OTEL_EXPORTER_OTLP_ENDPOINT to one such as http://host:4318.',
    );

  const sdk = await startSdk({ samplesAll: true });
  trace.getTracer('holdpoint').startSpan('holdpoint doctor').end();
  await sdk.shutdown().catch((error: unknown) => {
    throw new CheckFailure(error, ADVICE);
  });
  return 'It took a span called "holdpoint doctor".';
}
