import { z } from 'zod';
import { submissionSchema, type Submission } from '../../engine/run-requests.ts';
import { columnText } from '../../engine/text-fields.ts';
import { parseInput } from '../../sdk/agent.ts';
import { Screen } from '../../sdk/guardrails/screen.ts';
import type { Caller } from '../access/ownership.ts';
import { asRequest, invalid } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { cronText, timeZoneText } from './cron.ts';
import { deleteSchedules, insertSchedule, setPaused } from './schedule-rows.ts';
import { readSchedule, type ScheduleView } from './view.ts';

/** Schedules are listed and fired by the hundred, each with all of its run. */
const MAX_RUN_LENGTH = 65_536;

export const newScheduleSchema = z.strictObject({
  cron: cronText.describe('Minute, hour, day of the month, month and day of the week.'),
  timeZone: timeZoneText.default('UTC'),
  description: columnText(256).optional(),
  run: submissionSchema
    .refine((run) => run.threadId === undefined, 'name the thread with "threadKey", which outlasts an erasure')
    .refine(
      (run) => JSON.stringify(run).length <= MAX_RUN_LENGTH,
      `must be at most ${MAX_RUN_LENGTH} characters of JSON`,
    )
    .describe('What each tick submits, as to `POST /v1/runs` but without `threadId`.'),
});

export type NewSchedule = z.infer<typeof newScheduleSchema>;

export async function createSchedule(runtime: Runtime, caller: Caller, body: NewSchedule): Promise<ScheduleView> {
  const { cron, timeZone, description = null, run } = body;
  checkRun(runtime, run);
  const schedule = { cron, timeZone, description, agent: run.agent, userId: run.userId ?? null, submission: run };
  const id = await runtime.writer.transaction('upkeep', (write) => insertSchedule(write, caller, schedule));
  return readSchedule(runtime, caller, id);
}

/** Refuses now what every tick would be refused for, when nobody is there to hear it. */
function checkRun({ agents }: Runtime, run: Submission): void {
  const agent = agents.submittable(run.agent);
  const screen = new Screen(agent, 'input');
  screen.update(asRequest(() => parseInput(agent, run)));
  const [hit] = screen.hits;
  if (hit) throw invalid(`Guardrail "${hit.name}" objects to the input, which a schedule would store unmasked.`);
  if (agent.definition.requiresUser && !run.userId) throw invalid(`Agent "${agent.name}" needs a "userId".`);
}

export async function pauseOrResume(
  runtime: Runtime,
  caller: Caller,
  id: string,
  change: 'pause' | 'resume',
): Promise<ScheduleView> {
  const schedule = await readSchedule(runtime, caller, id);
  await runtime.writer.transaction('upkeep', (write) => setPaused(write, caller, schedule, change === 'pause'));
  return readSchedule(runtime, caller, id);
}

export async function deleteSchedule(runtime: Runtime, caller: Caller, id: string): Promise<ScheduleView> {
  const schedule = await readSchedule(runtime, caller, id);
  await runtime.writer.transaction('upkeep', (write) => deleteSchedules(write, caller, { id: schedule.id }));
  return schedule;
}
