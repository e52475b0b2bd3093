/** The gate: a tool call that an agent which runs elsewhere asks for, made as a run of its own. */
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { digestOf } from '../../engine/digest.ts';
import { sentObject, userIdText } from '../../engine/text-fields.ts';
import { didYouMean } from '../../graph/suggest.ts';
import { GATE_AGENT } from '../../sdk/call-runs/gate-agent.ts';
import { comparableArguments, outcomeOf } from '../../sdk/call-runs/outcome.ts';
import { ToolError } from '../../sdk/errors.ts';
import { onlyReads, type Tool } from '../../sdk/tool.ts';
import type { Caller } from '../access/ownership.ts';
import { databaseTime, lockName, type Write } from '../db/database.ts';
import { Refusal } from '../requests/refusal.ts';
import { threadKeyDigest } from '../runs/insert-run.ts';
import { selectRuns } from '../runs/select-runs.ts';
import { submitRun } from '../runs/submit-run.ts';
import { runSchema } from '../runs/view.ts';
import type { Runtime } from '../runtime.ts';

/** An agent that lost an answer asks again within minutes. So does one that checks on a pending call by repeating it. */
const REPEAT_WINDOW_MS = 3_600_000;

export const callRequestSchema = z.strictObject({
  args: sentObject.default({}).describe("The tool's arguments."),
  userId: userIdText.nullish().describe('Whom the call is made for.'),
});

export const requestedCallSchema = runSchema.extend({
  isRepeat: z
    .boolean()
    .describe('This is the run of an earlier request for the same call, and nothing new was started.'),
});

export type RequestedCall = z.infer<typeof requestedCallSchema>;

export function offeredTools({ agents }: Runtime): readonly Tool[] {
  return agents.find(GATE_AGENT, 1)?.definition.tools ?? [];
}

export function offeredTool(runtime: Runtime, name: string): Tool {
  const tools = offeredTools(runtime);
  const tool = tools.find((each) => each.name === name);
  if (tool) return tool;
  const hint = didYouMean(
    name,
    tools.map((each) => each.name),
  );
  throw new Refusal('missing', 'NOT_FOUND', `The config's "tools" has no tool "${name}".${hint}`);
}

/** With a key, only that key makes it a repeat. Without one, the same tool, arguments and user do. */
export async function requestCall(
  runtime: Runtime,
  caller: Caller,
  tool: Tool,
  { args, userId = null }: z.output<typeof callRequestSchema>,
  idempotencyKey: string | undefined,
): Promise<{ runId: string; isRepeat: boolean }> {
  const digest = digestOf(checkedArguments(tool, args));
  const threadKey = idempotencyKey === undefined && !onlyReads(tool) ? `${tool.name} ${digest}` : undefined;
  const keyDigest = threadKeyDigest({ tenant: caller.tenant, agent: GATE_AGENT, userId, threadKey });
  const id = uuid();
  const runId = await submitRun(
    runtime,
    caller,
    { agent: GATE_AGENT, input: { tool: tool.name, args }, userId, threadKey },
    {
      id,
      idempotencyKey,
      isFromGate: true,
      ...(keyDigest && { findRepeat: (write) => pendingOrJustDone(write, caller, keyDigest) }),
    },
  );
  return { runId, isRepeat: runId !== id };
}

function checkedArguments(tool: Tool, args: unknown): unknown {
  try {
    return comparableArguments(tool, args);
  } catch (error) {
    throw error instanceof ToolError ? new Refusal('invalid', error.code, error.message) : error;
  }
}

async function pendingOrJustDone(write: Write, { tenant }: Caller, keyDigest: string): Promise<string | undefined> {
  const { sql } = write;
  await lockName(write, `call ${keyDigest}`);
  const thread = await sql.thread.findUnique({ where: { keyDigest }, select: { id: true } });
  const [last] = thread ? await selectRuns(sql, { tenant }, { threadId: thread.id, limit: 1 }) : [];
  if (!last?.finishedAt) return last?.id;
  const wasDone = 'result' in outcomeOf({ ...last, output: {}, effects: last.effects ?? [] });
  return wasDone && (await databaseTime(sql)) - last.finishedAt.getTime() < REPEAT_WINDOW_MS ? last.id : undefined;
}
