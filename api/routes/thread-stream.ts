import { z } from 'zod';
import { findThread } from '../../runtime/access/ownership.ts';
import { threadPlace, watchThread } from '../../runtime/threads/watch-thread.ts';
import { spoken } from '../end-user-views.ts';
import { frameText, HEARTBEAT, openResponseStream } from '../event-stream.ts';
import { route } from '../route.ts';

export const threadStreamRoute = route({
  method: 'get',
  path: '/v1/threads/:id/events',
  name: 'streamThread',
  summary: 'Follow a conversation as server-sent events: one `message` for each of its messages, old and new.',
  needs: 'read',
  headers: z.object({ 'last-event-id': threadPlace.optional() }),
  result: 'text/event-stream',
  // Opens the route to end users. `handle` filters each message for them as it writes it.
  forUser: () => {},
  async handle({ runtime, limits, caller, params, headers, response, signal }) {
    const { id } = await findThread(runtime.db, caller, params.id);
    limits.admitStream(caller, response);
    const stream = openResponseStream(response, signal);
    for await (const event of watchThread(runtime, id, { after: headers['last-event-id'], signal })) {
      if (event.type === 'quiet') await stream.write(HEARTBEAT);
      else {
        const [data] = caller.role === 'user' ? spoken([event.message]) : [event.message];
        if (data) await stream.write(frameText({ type: 'message', id: event.id, data }));
      }
      if (signal.aborted) break;
    }
    response.end();
  },
});
