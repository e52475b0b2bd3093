import { fromNow, type Sql, type Write } from '../db/database.ts';

/** Says that this worker is alive and what it can run, and returns what all live workers can. */
export async function announceWorker({ sql, leaseMs }: Write, id: string, nodes: string[]): Promise<Set<string>> {
  const others = await sql.$queryRaw<{ node: string }[]>`
    WITH seen AS (
      INSERT INTO workers (id, nodes, seen_at) VALUES (${id}::uuid, ${nodes}::text[], now())
      ON CONFLICT (id) DO UPDATE SET seen_at = now()
    ), forgotten AS (
      DELETE FROM workers WHERE id IN (
        SELECT id FROM workers WHERE id <> ${id}::uuid AND seen_at < ${fromNow(-leaseMs)} FOR UPDATE SKIP LOCKED)
    )
    SELECT DISTINCT unnest(nodes) AS node FROM workers WHERE seen_at >= ${fromNow(-leaseMs)}`;
  return new Set([...nodes, ...others.map(({ node }) => node)]);
}

export async function retireWorker({ sql }: Write, id: string): Promise<void> {
  await sql.worker.deleteMany({ where: { id } });
}

export function liveWorkers(
  sql: Sql,
  leaseMs: number,
): Promise<{ id: string; agents: { name: string; version: number }[] | null; seenAt: Date }[]> {
  return sql.$queryRaw`
    SELECT id, seen_at AS "seenAt",
      (SELECT jsonb_agg(DISTINCT jsonb_build_object('name', split_part(node, '/', 1), 'version', split_part(node, '/', 2)::int))
       FROM unnest(nodes) AS node) AS agents
    FROM workers WHERE seen_at >= ${fromNow(-leaseMs)} ORDER BY id`;
}
