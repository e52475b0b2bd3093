/**
 * Pausing an agent is one row. A worker that loads a step of the agent sets the step aside, as it does one whose version is
 * missing, and the sweeper brings such steps back once the row is gone.
 */
import type { Caller } from '../access/ownership.ts';
import { audit } from '../audit/record.ts';
import type { Sql, Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';

/** A topic of `stops` that no run has. Workers then forget the steps that they have in hand. */
export const AGENT_PAUSED = 'agent paused';

/** Whether the steps of a row `r` of runs must wait. A posted message runs no code of the agent's, so it need not. */
export const IS_PAUSED = Prisma.sql`(NOT r.is_post AND r.agent = ANY(ARRAY(SELECT name FROM paused_agents)))`;

export async function pausedAgents(sql: Sql): Promise<Set<string>> {
  return new Set((await sql.pausedAgent.findMany()).map(({ name }) => name));
}

/** It holds for all versions and tenants. Doing it twice is harmless, and is recorded once. */
export async function setPaused(
  write: Write,
  { tenant, actor }: Caller,
  name: string,
  isPaused: boolean,
): Promise<void> {
  const { count } = await (isPaused
    ? write.sql.pausedAgent.createMany({ data: { name }, skipDuplicates: true })
    : write.sql.pausedAgent.deleteMany({ where: { name } }));
  if (count === 0) return;
  await audit(write, { tenant, actor, action: isPaused ? 'agent.paused' : 'agent.resumed', detail: { agent: name } });
  if (isPaused) write.after.stopped.push(AGENT_PAUSED);
}
