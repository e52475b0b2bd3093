import { expect, test } from '@jest/globals';
import { nextTick } from '../../runtime/schedules/cron.ts';

test.each([
  [
    'a time that the clocks skip ticks as they change',
    '30 2 * * *',
    '03-27T00:00',
    '03-27T01:30 03-28T01:00 03-29T00:30',
  ],
  ['a time that the clocks repeat ticks once', '30 2 * * *', '10-30T00:00', '10-30T00:30 10-31T00:30 11-01T01:30'],
  ['a worker that looks in the repeated hour does not tick again', '30 2 * * *', '10-31T01:10', '11-01T01:30'],
  ['an hourly pattern keeps its pace in spring', '30 * * * *', '03-28T00:00', '03-28T00:30 03-28T01:30 03-28T02:30'],
  ['an hourly pattern keeps its pace in autumn', '30 * * * *', '10-31T00:00', '10-31T00:30 10-31T01:30 10-31T02:30'],
])('%s', (_name, cron, from, expected) => {
  let at = new Date(`2027-${from}Z`);
  const ticks = expected.split(' ').map(() => (at = nextTick({ cron, timeZone: 'Europe/Berlin' }, at)!));
  expect(ticks.map((tick) => tick.toISOString().slice(5, 16)).join(' ')).toBe(expected);
});
