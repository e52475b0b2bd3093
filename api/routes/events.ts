import { once } from 'node:events';
import { z } from 'zod';
import { findRun } from '../../runtime/scope.ts';
import { watchRun, type RunEvent } from '../../runtime/watch-run.ts';
import { eventForUser } from '../end-user-views.ts';
import { route } from '../route.ts';

export const eventsRoute = route({
  method: 'get',
  path: '/v1/runs/:id/events',
  name: 'streamRun',
  summary: 'Follow a run as server-sent events: status, step, token, reset, custom and, last, end.',
  needs: 'read',
  headers: z.object({ 'last-event-id': z.coerce.number().pipe(z.int32().nonnegative()).default(0) }),
  result: 'text/event-stream',
  // Each event is cut down as it is written.
  forUser: () => {},
  async handle({ runtime, limits, caller, params, headers, response, signal }) {
    const run = await findRun(runtime.db, caller, params.id);
    limits.admitStream(caller, response);
    // nginx holds an answer back until its buffer is full, unless it is told not to.
    response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8', 'x-accel-buffering': 'no' });
    const watch = {
      after: headers['last-event-id'],
      signal,
      isStalled: () => response.writableNeedDrain,
      onOverflow: () => void response.destroy(),
    };
    for await (const event of watchRun(runtime, run, watch)) {
      const frame = frameOf(caller.role === 'user' ? eventForUser(event, runtime) : event);
      if (!response.write(frame)) await once(response, 'drain', { signal }).catch(() => {});
      if (signal.aborted) break;
    }
    response.end();
  },
});

function frameOf(event: RunEvent): string {
  if (event.type === 'quiet') return ': heartbeat\n\n';
  return `${'ordinal' in event ? `id: ${event.ordinal}\n` : ''}event: ${event.type}\ndata: ${JSON.stringify(dataOf(event))}\n\n`;
}

function dataOf(event: Exclude<RunEvent, { type: 'quiet' }>): unknown {
  switch (event.type) {
    case 'step':
      return event.step;
    case 'custom':
      return event.data;
    case 'token':
      return { text: event.text, callId: event.callId };
    case 'reset':
      return { callId: event.callId };
    case 'status':
      return { status: event.run.status, waitingFor: event.run.waitingFor, interrupts: event.run.interrupts };
    case 'end':
      return event.run;
  }
}
