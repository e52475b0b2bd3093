import { createParser } from 'eventsource-parser';
import { until } from './until.ts';

export interface Heard {
  /** A comment is heard as `comment`. */
  event: string;
  id?: string;
  data: Record<string, unknown>;
}

type Reader = { url: string; key: string };

/** Reads the events into `heard` until the stream ends or `close` is called. */
export const followRun = (client: Reader, id: string, headers = {}) => follow(client, `runs/${id}`, headers);
export const followThread = (client: Reader, id: string, headers = {}) => follow(client, `threads/${id}`, headers);

async function follow({ url, key }: Reader, path: string, headers: object) {
  const leaving = new AbortController();
  const response = await fetch(`${url}/v1/${path}/events`, {
    headers: { authorization: `Bearer ${key}`, ...headers },
    signal: leaving.signal,
  });
  if (!response.ok) throw new Error(`The events of ${path} answered ${response.status}.`);
  const heard: Heard[] = [];
  const parser = createParser({
    onEvent: ({ event = 'message', id, data }) => heard.push({ event, id, data: JSON.parse(data) }),
    onComment: () => heard.push({ event: 'comment', data: {} }),
  });
  async function read() {
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) parser.feed(text);
  }
  const of = (name: string) => heard.filter(({ event }) => event === name);
  return {
    heard,
    of,
    /** Resolves to whether the server ended the stream in good order. */
    over: read().then(
      () => true,
      () => false,
    ),
    hears: (name: string, count = 1) => until(() => of(name).length >= count, `${count} "${name}" events`),
    close: () => leaving.abort(),
  };
}
