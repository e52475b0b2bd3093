import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

type Value = { stringValue?: string; intValue?: number; doubleValue?: number; arrayValue?: { values: Value[] } };
type Attributes = { key: string; value: Value }[];
type SentSpan = {
  name: string;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  status: { code?: number };
  links: { traceId: string; spanId: string }[];
  attributes: Attributes;
};
type Export = { resourceSpans: { resource: { attributes: Attributes }; scopeSpans: { spans: SentSpan[] }[] }[] };

export type ReceivedSpan = Omit<SentSpan, 'attributes'> & { service: unknown; attributes: Record<string, unknown> };

const plain = (value: Value): unknown => value.arrayValue?.values.map(plain) ?? Object.values(value)[0];
const byKey = (attributes: Attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]));

/** An OTLP receiver on loopback. While `hangs` is set, it takes exports and never answers them. */
export async function startCollector() {
  const spans: ReceivedSpan[] = [];
  const state = { hangs: false, unanswered: 0 };
  const server = createServer((request, response) => {
    if (state.hangs) {
      state.unanswered++;
      return;
    }
    json(request).then(
      (body) => {
        for (const { resource, scopeSpans } of (body as Export).resourceSpans) {
          const service = byKey(resource.attributes)['service.name'];
          for (const span of scopeSpans.flatMap((scope) => scope.spans))
            spans.push({ ...span, service, attributes: byKey(span.attributes) });
        }
        response.setHeader('content-type', 'application/json').end('{}');
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    spans,
    state,
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
      OTEL_BSP_SCHEDULE_DELAY: '50',
    },
    stop: () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
