import type { JsonObject } from '../../graph/json.ts';
import { json, type Write } from '../db/database.ts';

/** Who made a change: `person:<key name>`, `user:<id>`, `node:`, `tool:` or `model:<name>`, `run:<id>` or `system`. */
export type Actor = `${'person' | 'user' | 'node' | 'tool' | 'model' | 'run'}:${string}` | 'system';

export interface AuditEntry {
  tenant: string;
  runId?: string;
  stepId?: string;
  actor: Actor;
  action: string;
  detail?: JsonObject;
}

export async function audit(
  { sql }: Write,
  { tenant, runId, stepId, actor, action, detail }: AuditEntry,
): Promise<void> {
  await sql.$executeRaw`
    INSERT INTO audit_records (tenant, run_id, step_id, actor, action, detail)
    VALUES (${tenant}, ${runId ?? null}::uuid, ${stepId ?? null}::uuid, ${actor}, ${action}, ${json(detail)})`;
}
