import type { Json } from '../../graph/json.ts';
import { audit, type Actor } from '../audit/record.ts';
import { json, OPEN_STEP, type Sql, type Write } from '../db/database.ts';
import { lockRun } from '../runs/lock-run.ts';
import { wakeSteps } from '../steps/wake-steps.ts';

/** Returns false if the question is no longer open. */
export async function saveAnswer(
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
    WHERE id = ${callId}::uuid AND kind = 'interrupt' AND status = 'pending' AND attempts > 0
      AND coalesce(not_before > clock_timestamp(), true)`;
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
    WHERE t.id = ${threadId}::uuid AND c.kind = 'interrupt' AND c.status = 'pending' AND c.attempts > 0
    ORDER BY c.created_at, c.position`;
  return questions.filter(({ args }) => args.to === 'user');
}
