import type { Json } from '../../graph/json.ts';
import type { Agent } from '../../sdk/agent.ts';
import { gravest, type Hit } from '../../sdk/guardrails/guardrail.ts';
import { failureOfHit } from '../../sdk/guardrails/screen.ts';
import { recordHits } from '../audit/guardrail-hits.ts';
import type { Actor } from '../audit/record.ts';
import type { Write } from '../db/database.ts';
import type { Work, Writer } from '../db/writer.ts';
import { Refusal } from '../requests/refusal.ts';
import { saveAnswer } from './save-answer.ts';

/** A user's answer, masked, with the guardrails that found something in it. */
export interface ScreenedAnswer {
  agent: Agent | undefined;
  tenant: string;
  runId: string;
  actor: Actor;
  interruptId: string;
  value: Json;
  hits: Hit[];
}

class BlockedAnswer extends Refusal {
  constructor(
    hit: Hit,
    readonly record: Work<void>,
  ) {
    super('invalid', 'GUARDRAIL_BLOCKED', failureOfHit(hit, 'input').message);
  }
}

/** Returns false if the question is closed. An answer that a guardrail stops is refused, and the question stays open. */
export async function answerScreened(
  write: Write,
  { agent, interruptId, value, hits, ...entry }: ScreenedAnswer,
): Promise<boolean> {
  if (!(await saveAnswer(write, entry.runId, interruptId, value, entry.actor))) return false;
  const record: Work<void> = async (within) => agent && recordHits(within, agent, { side: 'input', hits }, entry);
  const hit = gravest(hits);
  if (hit) throw new BlockedAnswer(hit, record);
  await record(write);
  return true;
}

/** A refusal rolls its transaction back, so the hits of a blocked answer are recorded in another. */
export async function recordingBlocks<Value>(writer: Writer, transaction: Promise<Value>): Promise<Value> {
  try {
    return await transaction;
  } catch (error) {
    if (error instanceof BlockedAnswer) await writer.transaction('upkeep', error.record);
    throw error;
  }
}
