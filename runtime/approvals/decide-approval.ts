import { z } from 'zod';
import { EditRefused, judgeEdit } from '../../engine/calls/approval-edit.ts';
import { digestOf } from '../../engine/digest.ts';
import type { Json } from '../../graph/json.ts';
import type { Tool } from '../../sdk/tool.ts';
import { checkedId, found } from '../access/ownership.ts';
import { conversationsOf } from '../handoffs/conversation.ts';
import { conflict, invalid, Refusal } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { saveDecision, type Decision } from './save-decision.ts';

export const decisionSchema = z
  .strictObject({
    decision: z.enum(['approve', 'reject']),
    comment: z.string().max(10_000).optional(),
    args: z.unknown().optional().describe('Replaces all the arguments, and voids earlier signatures.'),
    revision: z.int().positive().optional().describe('The revision that you read. Required once it has been edited.'),
    laterMessages: z
      .int()
      .nonnegative()
      .optional()
      .describe('As you read it. If there are more by now, it is refused.'),
  })
  .refine((body) => body.decision === 'approve' || body.args === undefined, 'only an approval can carry "args"');

export async function decideApproval(
  runtime: Runtime,
  { tenant, ...by }: Decision['by'] & { tenant: string },
  id: string,
  { decision, comment, args, revision, laterMessages }: z.infer<typeof decisionSchema>,
): Promise<void> {
  const { db, agents, writer } = runtime;
  const include = { run: { select: { agent: true, version: true } }, call: { select: { args: true, undoes: true } } };
  const approval = found(
    await db.approval.findFirst({ where: { id: checkedId(id, 'approval'), tenant }, include }),
    'approval',
  );
  if (laterMessages !== undefined && approval.status === 'pending')
    await demandRead(runtime, approval.runId, laterMessages);
  const tool = agents.find(approval.run.agent, approval.run.version)?.tools.get(approval.tool);
  const edit = args === undefined ? undefined : editTo(tool, args, approval.call);
  await writer.transaction('approval.decide', (write) =>
    saveDecision(write, approval, {
      by,
      isApproval: decision === 'approve',
      comment,
      revision,
      edit,
    }),
  );
}

/** The customer may have taken the request back in a message that the decider has not seen. */
async function demandRead(runtime: Runtime, runId: string, messagesRead: number): Promise<void> {
  const conversation = (await conversationsOf(runtime, [runId])).get(runId);
  if (conversation && conversation.laterMessages > messagesRead)
    throw conflict('CUSTOMER_WROTE', 'The customer has written since. Read what they wrote before you decide.');
}

function editTo(
  tool: Tool | undefined,
  given: unknown,
  call: { args: unknown; undoes: string | null },
): Decision['edit'] {
  return (current) => {
    if (!tool && digestOf(given) !== digestOf(current.args))
      throw conflict('VERSION_GONE', "This server lacks the run's version of the tool, so it cannot check an edit.");
    try {
      return tool && judgeEdit(tool, given, { ...current, requested: call.args as Json, isUndo: call.undoes !== null });
    } catch (error) {
      if (!(error instanceof EditRefused)) throw error;
      throw error.code === 'INVALID_ARGUMENTS'
        ? invalid(error.message)
        : new Refusal('invalid', error.code, error.message);
    }
  };
}
