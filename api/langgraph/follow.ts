/** The two answers that last as long as a run: its events, and its result. Both end when it ends or waits for a person. */
import type { RunRow } from '../../runtime/access/ownership.ts';
import { cancelRun } from '../../runtime/runs/end-run.ts';
import { watchRun, type RunEvent } from '../../runtime/runs/watch-run.ts';
import { frameText, HEARTBEAT, openOutlet } from '../event-stream.ts';
import type { Exchange } from '../route.ts';
import { Framer, isFinal, resultOf, type Mode, type Position } from './frames.ts';
import { Viewer } from './viewer.ts';

type AnyExchange = Exchange<never, unknown, unknown, unknown>;

interface Following {
  run: RunRow;
  cancelsOnDisconnect: boolean;
}

interface Format {
  mediaType: string;
  /** Sent at once, so that the client has the run's id. */
  opening: string;
  /** The ordinal of the last step that is of no interest. */
  after: number;
  textsOf(event: RunEvent): AsyncIterable<string>;
}

/** The SDK puts its own base URL before this. */
export function pathOf({ id, threadId }: RunRow): string {
  return `/threads/${threadId}/runs/${id}`;
}

export function streamRun(
  exchange: AnyExchange,
  { modes, from, ...following }: Following & { modes: readonly Mode[]; from: Position | undefined },
): Promise<void> {
  const { runtime, caller, response } = exchange;
  const framer = new Framer(new Viewer(runtime, caller), following.run, modes, from);
  const query = modes.map((mode) => `stream_mode=${mode}`).join('&');
  response.location(`${pathOf(following.run)}/stream?${query}`);
  return follow(exchange, following, {
    mediaType: 'text/event-stream',
    opening: frameText(framer.metadata()),
    after: framer.after,
    async *textsOf(event) {
      if (event.type === 'quiet') yield HEARTBEAT;
      for await (const frame of framer.framesOf(event)) yield frameText(frame);
    },
  });
}

/** JSON may begin with any number of line breaks, which keep proxies from giving up on it. */
export function awaitRun(exchange: AnyExchange, following: Following): Promise<void> {
  const viewer = new Viewer(exchange.runtime, exchange.caller);
  return follow(exchange, following, {
    mediaType: 'application/json',
    opening: '\n',
    after: 2 ** 31 - 1,
    async *textsOf(event) {
      if (event.type === 'quiet') yield '\n';
      if (!isFinal(event)) return;
      const error = viewer.error(event.run);
      yield JSON.stringify(error ? { __error__: error } : await resultOf(viewer, following.run, event.run));
    },
  });
}

async function follow(
  { runtime, caller, response, signal }: AnyExchange,
  { run, cancelsOnDisconnect }: Following,
  { mediaType, opening, after, ...format }: Format,
): Promise<void> {
  const outlet = openOutlet(response, signal, mediaType);
  await outlet.write(opening);
  for await (const event of watchRun(runtime, run, { ...outlet, after })) {
    for await (const text of format.textsOf(event)) await outlet.write(text);
    if (isFinal(event)) return void response.end();
    if (signal.aborted) break;
  }
  // The client is still there if it is we who are shutting down. A clean end would look like the run's, so it is cut.
  if (!response.closed) response.destroy();
  else if (cancelsOnDisconnect)
    await runtime.writer.transaction('run.cancel', (write) => cancelRun(write, run.id, caller.actor));
}
