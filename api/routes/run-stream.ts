import { z } from 'zod';
import { findRun } from '../../runtime/access/ownership.ts';
import { watchRun } from '../../runtime/runs/watch-run.ts';
import { eventForUser } from '../end-user-views.ts';
import { frameText, HEARTBEAT, openResponseStream } from '../event-stream.ts';
import { route } from '../route.ts';
import { toWire } from '../wire-events.ts';

export const runStreamRoute = route({
  method: 'get',
  path: '/v1/runs/:id/events',
  name: 'streamRun',
  summary: 'Follow a run as server-sent events: status, step, token, reset, custom and, last, end.',
  needs: 'read',
  headers: z.object({ 'last-event-id': z.coerce.number().pipe(z.int32().nonnegative()).default(0) }),
  result: 'text/event-stream',
  // Opens the route to end users. `handle` filters each event for them as it writes it.
  forUser: () => {},
  async handle({ runtime, limits, caller, params, headers, response, signal }) {
    const run = await findRun(runtime.db, caller, params.id);
    limits.admitStream(caller, response);
    const stream = openResponseStream(response, signal);
    for await (const event of watchRun(runtime, run, { ...stream, after: headers['last-event-id'] })) {
      const shown = caller.role === 'user' ? eventForUser(event, runtime) : event;
      await stream.write(shown.type === 'quiet' ? HEARTBEAT : frameText(toWire(shown)));
      if (signal.aborted) break;
    }
    response.end();
  },
});
