import { createParser } from 'eventsource-parser';
import type { WireEvent } from '../api/wire-events.ts';
import { noAnswer } from './api-error.ts';
import type { ApiRequest, Transport } from './transport.ts';

/** A run's events up to its `end`, over as many connections as that takes. */
export async function* follow(
  transport: Transport,
  request: ApiRequest,
  lastEventId = '0',
): AsyncGenerator<WireEvent, void> {
  for (let failures = 1; ; failures++) {
    try {
      for await (const event of connect(transport, { ...request, headers: { 'last-event-id': lastEventId } })) {
        request.signal?.throwIfAborted();
        failures = 1;
        if (event.type === 'step') lastEventId = event.id;
        yield event;
        if (event.type === 'end') return;
      }
    } catch (error) {
      await transport.backOff(request, error, failures);
    }
  }
}

/** One connection. The server sends heartbeats, so a silent one is dead. */
async function* connect(transport: Transport, request: ApiRequest): AsyncGenerator<WireEvent, never> {
  const leaving = new AbortController();
  function inTime<Value>(answer: Promise<Value>): Promise<Value> {
    const timer = setTimeout(() => leaving.abort(new Error('The stream fell silent')), transport.timeoutMs);
    return answer.finally(() => clearTimeout(timer));
  }
  const arrived: WireEvent[] = [];
  const parser = createParser({
    onEvent: ({ event, id, data }) =>
      arrived.push({ type: event, ...(id && { id }), data: JSON.parse(data) } as WireEvent),
  });
  try {
    const { body } = await inTime(transport.open(request, 'text/event-stream', leaving.signal));
    const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
    for (;;) {
      const { done, value } = await inTime(reader.read()).catch((error: unknown) => Promise.reject(noAnswer(error)));
      if (done) throw noAnswer('The stream closed before the run ended');
      parser.feed(value);
      yield* arrived.splice(0);
    }
  } finally {
    leaving.abort();
  }
}
