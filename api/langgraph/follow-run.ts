/** The two answers that last as long as a run: its events, and its result. Both end when it ends or waits for a person. */
import type { RunRow } from '../../runtime/access/ownership.ts';
import { cancelRun } from '../../runtime/runs/end-run.ts';
import { watchRun, type RunEvent } from '../../runtime/runs/watch-run.ts';
import { frameText, HEARTBEAT, openResponseStream } from '../event-stream.ts';
import type { RouteContext } from '../route.ts';
import { FrameBuilder, isFinal, resultOf, type Mode, type Position } from './frames.ts';
import { Presenter } from './presenter.ts';

interface Following {
  run: RunRow;
  cancelsOnDisconnect: boolean;
}

interface Format {
  mediaType: string;
  /** Sent at once, so that the client has the run's id. */
  opening: string;
  /** Steps up to this ordinal are skipped. */
  after: number;
  textsOf(event: RunEvent): AsyncIterable<string>;
}

/** The SDK puts its own base URL before this. */
export function pathOf({ id, threadId }: RunRow): string {
  return `/threads/${threadId}/runs/${id}`;
}

export function streamRun(
  context: RouteContext,
  { modes, from, ...following }: Following & { modes: readonly Mode[]; from?: Position | undefined },
): Promise<void> {
  const builder = new FrameBuilder(new Presenter(context), following.run, modes, from);
  const query = modes.map((mode) => `stream_mode=${mode}`).join('&');
  context.response.location(`${pathOf(following.run)}/stream?${query}`);
  return follow(context, following, {
    mediaType: 'text/event-stream',
    opening: frameText(builder.metadata()),
    after: builder.after,
    async *textsOf(event) {
      if (event.type === 'quiet') yield HEARTBEAT;
      for await (const frame of builder.framesOf(event)) yield frameText(frame);
    },
  });
}

/** JSON may begin with any number of line breaks, which keep proxies from giving up on it. */
export function awaitRun(context: RouteContext, following: Following): Promise<void> {
  const presenter = new Presenter(context);
  return follow(context, following, {
    mediaType: 'application/json',
    opening: '\n',
    after: 2 ** 31 - 1,
    async *textsOf(event) {
      if (event.type === 'quiet') yield '\n';
      if (!isFinal(event)) return;
      const error = presenter.error(event.run);
      yield JSON.stringify(error ? { __error__: error } : await resultOf(presenter, following.run, event.run));
    },
  });
}

async function follow(
  { runtime, caller, response, signal }: RouteContext,
  { run, cancelsOnDisconnect }: Following,
  { mediaType, opening, after, ...format }: Format,
): Promise<void> {
  const stream = openResponseStream(response, signal, mediaType);
  await stream.write(opening);
  for await (const event of watchRun(runtime, run, { ...stream, after })) {
    for await (const text of format.textsOf(event)) await stream.write(text);
    if (isFinal(event)) return void response.end();
    if (signal.aborted) break;
  }
  // The response is still open if the server is shutting down. It is cut, since a clean end would say that the run ended.
  if (!response.closed) response.destroy();
  else if (cancelsOnDisconnect)
    await runtime.writer.transaction('run.cancel', (write) => cancelRun(write, run.id, caller.actor));
}
