/** What people tell a waiting call: the answer to a question, or what became of an effect. */
import type { Json } from '../../graph/json.ts';
import { audit, type Actor } from './audit.ts';
import { json, OPEN_STEP, type Sql, type Write } from './database.ts';
import { lockRun } from './runs.ts';
import { releaseSlots } from './slots.ts';
import { wakeSteps } from './wake-steps.ts';

/** Returns false if the question is no longer open. */
export async function answerInterrupt(
  write: Write,
  runId: string,
  callId: string,
  answer: Json,
  actor: Actor,
): Promise<boolean> {
  const { sql } = write;
  const run = await lockRun(write, runId);
  // Taking the step's lock first orders this against a claim, which judges the time-out.
  const [step] = await sql.$queryRaw<{ id: string }[]>`
    SELECT s.id FROM calls c JOIN steps s ON s.id = c.step_id
    WHERE c.id = ${callId}::uuid AND s.run_id = ${runId}::uuid AND s.status IN ${OPEN_STEP} FOR NO KEY UPDATE OF s`;
  if (!step || run.ending) return false;
  const answered = await sql.$executeRaw`
    UPDATE calls SET status = 'succeeded', result = ${json({ answer })}, finished_at = now()
    WHERE id = ${callId}::uuid AND kind = 'interrupt' AND status = 'pending' AND coalesce(not_before > clock_timestamp(), true)`;
  if (answered === 0) return false;
  await audit(write, {
    tenant: run.tenant,
    runId,
    stepId: step.id,
    actor,
    action: 'interrupt.answered',
    detail: { callId },
  });
  await wakeSteps(write, [step.id]);
  return true;
}

/** The open questions that a thread's active run has put to its user, oldest first. */
export async function questionsToUser(sql: Sql, threadId: string): Promise<{ id: string; runId: string }[]> {
  const questions = await sql.$queryRaw<{ id: string; runId: string; args: { to: string } }[]>`
    SELECT c.id, c.run_id AS "runId", c.args FROM threads t
    JOIN runs r ON r.thread_id = t.id AND r.turn = t.active_turn JOIN calls c ON c.run_id = r.id
    WHERE t.id = ${threadId}::uuid AND c.kind = 'interrupt' AND c.status = 'pending' ORDER BY c.id`;
  return questions.filter(({ args }) => args.to === 'user');
}

export interface Resolution {
  happened: boolean;
  result: Json;
  actor: Actor;
}

/** Returns false if the effect's outcome is not, or no longer, unknown. */
export async function resolveEffect(
  write: Write,
  call: { id: string; runId: string; stepId: string; name: string },
  { happened, result, actor }: Resolution,
): Promise<boolean> {
  const { id, runId, stepId, name } = call;
  const run = await lockRun(write, runId);
  const error = { code: 'EFFECT_NOT_DONE', message: `A person confirmed that "${name}" was not carried out.` };
  const resolved = await write.sql.$executeRaw`
    UPDATE calls SET status = ${happened ? 'succeeded' : 'failed'}::call_status, result = ${json(happened ? result : null)},
      error = ${json(happened ? null : error)}, finished_at = now()
    WHERE id = ${id}::uuid AND status = 'unknown'`;
  if (resolved === 0) return false;
  await audit(write, {
    tenant: run.tenant,
    runId,
    stepId,
    actor,
    action: 'effect.resolved',
    detail: { callId: id, happened },
  });
  await wakeSteps(write, [stepId]);
  await releaseSlots(write, { stepIds: [stepId], holderId: id });
  return true;
}
