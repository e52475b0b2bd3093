import { eventSchema } from '../../engine/events.ts';
import { receiptSchema, sendEvent } from '../../runtime/events/send-event.ts';
import { idempotencyHeaders, route } from '../route.ts';

/** It is closed to end users, who could otherwise say that their own parcel has arrived. */
export const eventRoute = route({
  method: 'post',
  path: '/v1/events',
  name: 'sendEvent',
  summary: 'Send an event to each run that waits for its name and key, now or while the event is kept.',
  needs: 'submit',
  headers: idempotencyHeaders,
  body: eventSchema,
  result: receiptSchema,
  statuses: [202],
  handle: ({ runtime, caller, body, headers }) => sendEvent(runtime, caller, body, headers['idempotency-key']),
});
