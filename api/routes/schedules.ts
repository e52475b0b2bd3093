import { pageOf } from '../../runtime/requests/paging.ts';
import {
  createSchedule,
  deleteSchedule,
  newScheduleSchema,
  pauseOrResume,
} from '../../runtime/schedules/manage-schedules.ts';
import { listSchedules, readSchedule, scheduleFilterSchema, scheduleSchema } from '../../runtime/schedules/view.ts';
import { route } from '../route.ts';

export const scheduleRoutes = [
  route({
    method: 'post',
    path: '/v1/schedules',
    name: 'createSchedule',
    summary: 'Submit a run at every tick of a cron pattern.',
    needs: 'administer',
    body: newScheduleSchema,
    result: scheduleSchema,
    statuses: [201],
    handle: ({ runtime, caller, body }) => createSchedule(runtime, caller, body),
  }),
  route({
    method: 'get',
    path: '/v1/schedules',
    name: 'listSchedules',
    summary: 'List schedules, newest first.',
    needs: 'inspect',
    query: scheduleFilterSchema,
    result: pageOf(scheduleSchema),
    handle: ({ runtime, caller, query }) => listSchedules(runtime, caller, query),
  }),
  route({
    method: 'get',
    path: '/v1/schedules/:id',
    name: 'getSchedule',
    summary: 'Read a schedule, with its next tick and what came of its last.',
    needs: 'inspect',
    result: scheduleSchema,
    handle: ({ runtime, caller, params }) => readSchedule(runtime, caller, params.id),
  }),
  route({
    method: 'post',
    path: '/v1/schedules/:id/pause',
    name: 'pauseSchedule',
    summary: 'Pause a schedule. Runs that it has submitted go on.',
    needs: 'administer',
    result: scheduleSchema,
    handle: ({ runtime, caller, params }) => pauseOrResume(runtime, caller, params.id, 'pause'),
  }),
  route({
    method: 'post',
    path: '/v1/schedules/:id/resume',
    name: 'resumeSchedule',
    summary: 'Resume a schedule from its next tick.',
    needs: 'administer',
    result: scheduleSchema,
    handle: ({ runtime, caller, params }) => pauseOrResume(runtime, caller, params.id, 'resume'),
  }),
  route({
    method: 'delete',
    path: '/v1/schedules/:id',
    name: 'deleteSchedule',
    summary: 'Delete a schedule. Runs that it has submitted go on.',
    needs: 'administer',
    result: scheduleSchema,
    handle: ({ runtime, caller, params }) => deleteSchedule(runtime, caller, params.id),
  }),
];
