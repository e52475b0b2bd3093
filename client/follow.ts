import { createParser } from 'eventsource-parser';
import type { WireEvent, WireMessage } from '../api/wire-events.ts';
import { noAnswer } from './api-error.ts';
import type { ApiRequest, Transport } from './transport.ts';

/** The events of a thread, or of a run up to its `end`, over as many connections as that takes. */
export async function* follow<Event extends WireEvent | WireMessage>(
  transport: Transport,
  request: ApiRequest,
  lastEventId: string | undefined,
): AsyncGenerator<Event, void> {
  for (let failures = 1; ; failures++) {
    try {
      const headers = lastEventId ? { 'last-event-id': lastEventId } : undefined;
      for await (const event of connect<Event>(transport, { ...request, headers }, () => (failures = 1))) {
        request.signal?.throwIfAborted();
        if ('id' in event) lastEventId = event.id;
        yield event;
        if (event.type === 'end') return;
      }
    } catch (error) {
      await transport.backOff(request, error, failures);
    }
  }
}

/** One connection. The server sends heartbeats, so a silent one is dead. */
async function* connect<Event>(
  transport: Transport,
  request: ApiRequest,
  onHeard: () => void,
): AsyncGenerator<Event, never> {
  const leaving = new AbortController();
  function inTime<Value>(answer: Promise<Value>): Promise<Value> {
    const timer = setTimeout(() => leaving.abort(new Error('The stream fell silent')), transport.timeoutMs);
    return answer.finally(() => clearTimeout(timer));
  }
  const arrived: Event[] = [];
  const parser = createParser({
    onEvent: ({ event, id, data }) => arrived.push({ type: event, ...(id && { id }), data: JSON.parse(data) } as Event),
  });
  try {
    const { body } = await inTime(transport.open(request, 'text/event-stream', leaving.signal));
    const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
    for (;;) {
      const { done, value } = await inTime(reader.read()).catch((error: unknown) => Promise.reject(noAnswer(error)));
      if (done) throw noAnswer('The stream closed before its end');
      onHeard();
      parser.feed(value);
      yield* arrived.splice(0);
    }
  } finally {
    leaving.abort();
  }
}
