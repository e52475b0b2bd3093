import { z } from 'zod';
import { findRun } from '../../runtime/access/ownership.ts';
import { watchRun } from '../../runtime/runs/watch-run.ts';
import { eventForUser } from '../end-user-views.ts';
import { frameText, HEARTBEAT, openOutlet } from '../event-stream.ts';
import { route } from '../route.ts';
import { toWire } from '../wire-events.ts';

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
    const outlet = openOutlet(response, signal);
    for await (const event of watchRun(runtime, run, { ...outlet, after: headers['last-event-id'] })) {
      const shown = caller.role === 'user' ? eventForUser(event, runtime) : event;
      await outlet.write(shown.type === 'quiet' ? HEARTBEAT : frameText(toWire(shown)));
      if (signal.aborted) break;
    }
    response.end();
  },
});
