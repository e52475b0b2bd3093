/**
 * BullMQ's lock protects only Redis, so steps are fenced here. A node's first call claims its step with a fresh token,
 * and every later write checks it. A node that makes no call needs no claim, but may finish only a step never claimed.
 * A run's first node is claimed by the commit before it.
 */
import { rowsOf, type RawSql, type Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import type { ReadyStep } from './ready-step.ts';

export interface Fence {
  stepId: string;
  runId: string;
  token: string | null;
}

/** Another worker has the step, or it was cancelled. Whatever this execution did since is void. */
export class StepLost extends Error {
  override name = 'StepLost';

  constructor() {
    super('The step no longer belongs to this execution.');
  }
}

/** Whether a row `s` of steps is still open, and still the holder's of `token`. */
export function isHeldBy(token: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`s.status = 'ready' AND s.token IS NOT DISTINCT FROM ${token} AND s.is_claimed = (s.token IS NOT NULL)`;
}

/** A group skips the rows that are locked: waiting for one would hold up the rest, and could deadlock with another group. */
export const IF_LOCKED = { wait: Prisma.empty, skip: Prisma.sql`SKIP LOCKED` };

export type Locking = keyof typeof IF_LOCKED;

/** A statement for several steps. It has no result for one that it skipped, or whose fence failed. */
export type Fenced<Item, Result> = (write: Write, items: Item[], locking: Locking) => Promise<(Result | undefined)[]>;

/** Runs a statement for one step, waiting for its lock. Throws `StepLost` if the fence fails. */
export async function alone<Item, Result>(write: Write, fenced: Fenced<Item, Result>, item: Item): Promise<Result> {
  const [result] = await fenced(write, [item], 'wait');
  if (result === undefined) throw new StepLost();
  return result;
}

export interface ClaimRequest {
  stepId: string;
  /** The step's dispatch number when it was loaded. Another execution would have raised it, and then the claim fails. */
  dispatch: number;
  token: string;
  elapsedMs: number;
}

export interface Claimed {
  /** The database's time. */
  now: number;
  isSettling: boolean;
}

/** A claim that has been made. `sentAt` is this process's time at which it was asked for. */
export type Grant = Claimed & { token: string; sentAt: number };

/** A step that a worker is about to run, with its claim if it has one already. */
export interface TakenStep {
  step: ReadyStep;
  grant?: Grant;
}

/** In milliseconds. */
export const DATABASE_NOW = Prisma.sql`floor(extract(epoch FROM clock_timestamp())::float8 * 1000)`;

/** By the clock, since `now()` is from before any wait for a lock. */
export function leaseEnd(leaseMs: number): Prisma.Sql {
  return Prisma.sql`clock_timestamp() + ${leaseMs}::float8 * interval '1 millisecond'`;
}

export async function claimSteps(
  { direct, leaseMs }: Write,
  requests: ClaimRequest[],
  locking: Locking,
): Promise<(Claimed | undefined)[]> {
  const rows = await direct.$queryRaw<(Claimed & { token: string })[]>`
    WITH b AS (
      SELECT * FROM ${rowsOf(requests, '"stepId" uuid, dispatch int, token uuid, "elapsedMs" float8')}
    ), free AS (
      SELECT b.* FROM b JOIN steps s ON s.id = "stepId" AND s.dispatch = b.dispatch
      WHERE s.id = ANY(ARRAY(SELECT "stepId" FROM b)) AND status = 'ready' AND (NOT is_claimed OR s.token = b.token)
      FOR NO KEY UPDATE OF s ${IF_LOCKED[locking]}
    )
    UPDATE steps s SET token = free.token, is_claimed = true, is_woken = false, due_at = ${leaseEnd(leaseMs)},
                       started_at = coalesce(started_at, now() - "elapsedMs" * interval '1 millisecond'),
                       pauses = CASE WHEN cardinality(pauses) % 2 = 1 THEN pauses || now() ELSE pauses END
    FROM free WHERE s.id = "stepId"
    RETURNING s.token /* never null: token */, is_settling AS "isSettling", ${DATABASE_NOW} AS now`;
  const claimed = new Map(rows.map((row) => [row.token, row]));
  return requests.map(({ token }) => claimed.get(token));
}

export async function lockStep(
  { sql }: Write,
  { stepId, token }: Fence,
): Promise<{ isWoken: boolean; isSettling: boolean }> {
  const [step] = await sql.$queryRaw<{ isWoken: boolean; isSettling: boolean }[]>`
    SELECT is_woken AS "isWoken", is_settling AS "isSettling" FROM steps s
    WHERE id = ${stepId}::uuid AND ${isHeldBy(Prisma.sql`${token}::uuid`)} FOR NO KEY UPDATE`;
  if (!step) throw new StepLost();
  return step;
}

/** By one of the claims in `b`. `IS TRUE` makes PostgreSQL hash them. In a join, it would compare each step with every claim. */
const IS_STILL_CLAIMED = Prisma.sql`
  id = ANY(ARRAY(SELECT "stepId" FROM b)) AND is_claimed AND ((id, token) IN (SELECT "stepId", token FROM b)) IS TRUE`;

/** Extends the leases of these claims, and returns the tokens that still hold. A row that is locked is left for the next renewal. */
export async function renewClaims(
  { sql, leaseMs }: { sql: RawSql; leaseMs: number },
  claims: Fence[],
): Promise<Set<string>> {
  const rows = await sql.$queryRaw<{ token: string }[]>`
    WITH b AS (
      SELECT * FROM ${rowsOf(claims, '"stepId" uuid, token uuid')}
    ), held AS (
      SELECT token FROM steps WHERE ${IS_STILL_CLAIMED}
    ), free AS (
      SELECT id FROM steps WHERE ${IS_STILL_CLAIMED} FOR NO KEY UPDATE SKIP LOCKED
    ), renewed AS (
      UPDATE steps SET due_at = ${leaseEnd(leaseMs)} WHERE id = ANY(ARRAY(SELECT id FROM free))
    )
    SELECT token /* never null: token */ FROM held`;
  return new Set(rows.map(({ token }) => token));
}
