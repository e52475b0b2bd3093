import { v7 as uuid } from 'uuid';
import type { Changes, State } from '../../graph/changes.ts';
import type { JoinProgress, Outcome } from '../../graph/planner.ts';
import type { Task } from '../../graph/shape.ts';
import type { RunStatus } from '../../sdk/runs.ts';
import { IS_PAUSED } from '../agents/pause-agent.ts';
import { jobCheckTime, jsonText, rowsOf, type Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { firstHeld } from '../queue/backlog.ts';
import { END_TURN } from '../threads/turns.ts';
import { DATABASE_NOW, isHeldBy, leaseEnd, type TakenStep } from './claims.ts';
import { IN_OPENING_JOB, type ReadyStep } from './ready-step.ts';

/** What every way of finishing a step records. */
export interface StepWork {
  step: ReadyStep;
  token: string | null;
  elapsedMs: number;
  workedMs: number;
  revision: string;
}

/** A step that closes its round. */
export interface Commit extends StepWork {
  outcome: Outcome | undefined;
  changes: Changes;
  snapshot: State | undefined;
  tasks: Task[];
  joins: JoinProgress;
  reply: string | undefined;
  /** Its changes touch the conversation, which the thread's readers follow. */
  hasMessages: boolean;
  /** The id for its one next step, if the caller sees to that step's job. */
  queuedStepId?: string | undefined;
  /** Claims its one next step with this token, for a caller that does that step in the job that it has. */
  nextToken?: string | undefined;
}

export interface Committed {
  /** The step that `nextToken` has claimed. */
  claimed?: TakenStep;
}

const BATCH_COLUMNS = `n int, step_id uuid, run_id uuid, token uuid, status run_status, seq int, changes text, snapshot text,
  outcome text, reply text, joins text, elapsed_ms float8, worked_ms int, revision text, round_size int, next_token uuid`;
const NEXT_COLUMNS = 'n int, id uuid, position int, node text, task text';

interface Row {
  n: number;
  isBetween: boolean | null;
  heldBacklog: string | null;
  isPaused: boolean;
  isAwaited: boolean;
  now: number;
}

function statusAfter({ step, tasks }: Commit): RunStatus {
  return step.ending ?? (tasks.length > 0 ? 'running' : 'succeeded');
}

/**
 * The step path's one write: for each step its checkpoint, the next steps, the run's status and the audit record.
 * A step is left out if its fence fails, its run began to end, or its run is locked:
 * waiting for that lock would hold up the rest, and could deadlock with another batch. So is one that would claim a step of a
 * paused agent.
 */
export async function commitSteps(write: Write, commits: Commit[]): Promise<(Committed | undefined)[]> {
  const sentAt = performance.now();
  const batch = commits.map((commit, n) => ({
    n,
    step_id: commit.step.id,
    run_id: commit.step.runId,
    token: commit.token,
    status: statusAfter(commit),
    seq: commit.step.checkpoint + 1,
    changes: jsonText(commit.changes),
    snapshot: jsonText(commit.snapshot),
    outcome: jsonText(commit.outcome),
    reply: jsonText(commit.reply),
    joins: Object.keys(commit.joins).length > 0 ? jsonText(commit.joins) : null,
    elapsed_ms: commit.elapsedMs,
    worked_ms: Math.round(commit.workedMs),
    revision: commit.revision,
    round_size: commit.tasks.length,
    next_token: commit.nextToken,
  }));
  const next = commits.map(({ tasks, queuedStepId }, n) =>
    tasks.map(({ node, ...task }, position) => ({
      n,
      id: queuedStepId ?? uuid(),
      position,
      node,
      task: task.sent || task.error ? jsonText(task) : null,
    })),
  );

  const rows = await write.direct.$queryRaw<Row[]>`
    WITH b AS (
      SELECT * FROM ${rowsOf(batch, BATCH_COLUMNS)}
    ), r AS (
      SELECT id, thread_id, tenant, version, ending, finished_steps, is_awaited, ${IS_PAUSED} AS is_paused FROM runs r
      WHERE id = ANY(ARRAY(SELECT run_id FROM b)) FOR NO KEY UPDATE SKIP LOCKED
    ), done AS (
      UPDATE steps s SET status = 'succeeded', is_claimed = false, due_at = NULL, outcome = b.outcome::json, worked_ms = b.worked_ms,
        ordinal = r.finished_steps + 1, revision = b.revision, finished_at = now(),
        started_at = coalesce(s.started_at, now() - b.elapsed_ms * interval '1 millisecond')
      FROM b JOIN r ON r.id = b.run_id AND (r.ending IS NULL OR r.ending = b.status) AND (b.next_token IS NULL OR NOT r.is_paused)
      WHERE s.id = b.step_id AND ${isHeldBy(Prisma.sql`b.token`)}
      RETURNING b.*, b.next_token IS NOT NULL AS claims_next, s.node, s.round, s.ordinal, s.line,
        r.thread_id, r.tenant, r.version, r.is_paused, r.is_awaited
    ), checkpointed AS (
      INSERT INTO checkpoints (thread_id, seq, version, changes, snapshot)
      SELECT thread_id, seq, version, changes::json, snapshot::json FROM done
    ), opened AS (
      INSERT INTO steps (id, run_id, round, position, round_size, node, task, checkpoint, joins, worked_ms, status,
                         token, is_claimed, dispatch, started_at, due_at)
      SELECT given.id, run_id, round + 1, position, round_size, given.node, task::json, seq, joins::json, worked_ms, 'ready',
             next_token, claims_next, CASE WHEN claims_next THEN ${IN_OPENING_JOB}::int ELSE 1 END, CASE WHEN claims_next THEN now() END,
             CASE WHEN claims_next THEN ${leaseEnd(write.leaseMs)} ELSE ${jobCheckTime(write)} END
      FROM done JOIN ${rowsOf(next.flat(), NEXT_COLUMNS)} USING (n) WHERE status = 'running'
    ), advanced AS (
      UPDATE runs SET status = done.status, checkpoint = seq, finished_steps = ordinal,
        reply = coalesce(done.reply::json, runs.reply),
        finished_at = CASE WHEN done.status <> 'running' THEN now() END
      FROM done WHERE runs.id = run_id
    ), freed AS (
      UPDATE threads t SET ${END_TURN} WHERE id = ANY(ARRAY(SELECT thread_id FROM done WHERE status <> 'running'))
      RETURNING id, is_between
    ), recorded AS (
      INSERT INTO audit_records (tenant, run_id, step_id, actor, action)
      SELECT tenant, run_id, step_id, 'node:' || node, 'step.succeeded' FROM done WHERE round > 0
      UNION ALL SELECT tenant, run_id, NULL, 'system', 'run.' || status FROM done WHERE status <> 'running'
    )
    SELECT n, is_between AS "isBetween", is_paused AS "isPaused", is_awaited AS "isAwaited", ${DATABASE_NOW} AS now,
      CASE WHEN line IS NOT NULL AND ${firstHeld(Prisma.sql`done.line`)} IS NOT NULL THEN line END AS "heldBacklog"
    FROM done LEFT JOIN freed ON freed.id = thread_id`;

  const committed = new Map(rows.map((row) => [row.n, row]));
  return commits.map((commit, n) => {
    const row = committed.get(n);
    if (!row) return undefined;
    const { runId, agent, version, threadId, isPost } = commit.step;
    const goesOn = statusAfter(commit) === 'running';
    const opened = (goesOn && next[n]) || [];
    const { queuedStepId, nextToken: token } = commit;
    if (!queuedStepId && !token)
      for (const { id, node } of opened)
        write.after.jobs.push({ stepId: id, runId, dispatch: 1, agent, version, node });
    if (!goesOn && !isPost) write.after.ended.push({ agent, status: statusAfter(commit) });
    if (!goesOn && row.isAwaited) write.after.awaited.push(runId);
    if (row.isBetween) write.after.threads.push(threadId);
    if (row.heldBacklog) write.after.backlogs.add(row.heldBacklog);
    write.after.announce(runId, goesOn ? 'step' : 'status');
    if (commit.hasMessages) write.after.announce(threadId, 'step');
    const [first] = opened;
    const step = opened.length === 1 && !row.isPaused && first?.task === null ? stepAfter(commit, first) : undefined;
    if (step && token) return { claimed: { step, grant: { token, sentAt, now: row.now, isSettling: false } } };
    if (step) write.after.opened.push(step);
    return {};
  });
}

function stepAfter(
  { step, joins, workedMs, nextToken }: Commit,
  { id, node }: Pick<ReadyStep, 'id' | 'node'>,
): ReadyStep {
  return {
    ...step,
    id,
    node,
    round: step.round + 1,
    position: 0,
    roundSize: 1,
    task: null,
    joins: Object.keys(joins).length > 0 ? joins : null,
    checkpoint: step.checkpoint + 1,
    dispatch: nextToken ? IN_OPENING_JOB : 1,
    wasClaimed: false,
    hasLeftovers: false,
    crashes: 0,
    workedMs: Math.round(workedMs),
    hasFailed: false,
    opening: null,
  };
}
