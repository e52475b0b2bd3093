import type { Agent } from '../../sdk/agent.ts';
import type { Hit } from '../../sdk/guardrails/guardrail.ts';
import type { Side } from '../../sdk/guardrails/screen.ts';
import type { Write } from '../db/database.ts';
import { reportHealth } from '../guards/admit.ts';
import { audit, type AuditEntry } from './record.ts';

/** Audits each hit, and counts them as one failure toward the agent's breaker. */
export async function recordHits(
  write: Write,
  { name, definition: { breaker } }: Agent,
  { side, hits }: { side: Side; hits: Hit[] },
  entry: Omit<AuditEntry, 'action' | 'detail'> & { runId: string },
): Promise<void> {
  for (const hit of hits) await audit(write, { ...entry, action: 'guardrail.hit', detail: { ...hit, side } });
  if (breaker && hits.length > 0) await reportHealth(write, `agent:${name}`, breaker, entry.runId, false);
}
