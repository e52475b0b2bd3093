import { z } from 'zod';
import { approvalTerms, editRefusal } from '../../engine/calls/approval-terms.ts';
import { digestOf } from '../../engine/digest.ts';
import { messageOf } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import { parseArguments, type Tool } from '../../sdk/tool.ts';
import { checkedId, found } from '../access/ownership.ts';
import { conflict, invalid, Refusal } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { saveDecision, type Decision, type Person } from './save-decision.ts';

export const decisionSchema = z
  .strictObject({
    decision: z.enum(['approve', 'reject']),
    comment: z.string().max(10_000).optional(),
    args: z.unknown().optional().describe('Replaces all the arguments, and voids earlier signatures.'),
    revision: z.int().positive().optional().describe('The revision that you read. Required once it has been edited.'),
  })
  .refine((body) => body.decision === 'approve' || body.args === undefined, 'only an approval can carry "args"');

export async function decideApproval(
  { db, agents, writer }: Runtime,
  { tenant, name, role }: Person & { tenant: string },
  id: string,
  { decision, comment, args, revision }: z.infer<typeof decisionSchema>,
): Promise<void> {
  const include = { run: { select: { agent: true, version: true } }, call: { select: { args: true } } };
  const approval = found(
    await db.approval.findFirst({ where: { id: checkedId(id, 'approval'), tenant }, include }),
    'approval',
  );
  const tool = agents.find(approval.run.agent, approval.run.version)?.tools.get(approval.tool);
  const edit = args === undefined ? undefined : editTo(tool, args, approval.call.args as Json);
  await writer.transaction('approval.decide', (write) =>
    saveDecision(write, approval, {
      by: { name, role },
      isApproval: decision === 'approve',
      comment,
      revision,
      edit,
    }),
  );
}

function editTo(tool: Tool | undefined, given: unknown, requested: Json): Decision['edit'] {
  return (current) => {
    if (digestOf(given) === digestOf(current)) return undefined;
    if (!tool)
      throw conflict('VERSION_GONE', "This server lacks the run's version of the tool, so it cannot check an edit.");
    const args = parsed(tool, given);
    const stray = droppedField(given, args, 'args');
    if (stray) throw invalid(`${stray}: "${tool.name}" has no such argument.`);
    if (digestOf(args) === digestOf(current)) return undefined;
    const refusal = editRefusal(tool, args, requested);
    if (refusal) throw new Refusal('invalid', 'EDIT_NOT_ALLOWED', refusal);
    const terms = approvalTerms(tool, args, true);
    return terms && { args, terms };
  };
}

function parsed(tool: Tool, args: unknown): Json {
  try {
    return parseArguments(tool, args);
  } catch (error) {
    throw invalid(`args: ${messageOf(error)}`);
  }
}

/** A schema drops a field that it does not know, so a misspelt edit would approve what was there before. */
function droppedField(given: unknown, kept: unknown, path: string): string | undefined {
  if (typeof given !== 'object' || given === null || typeof kept !== 'object' || kept === null) return undefined;
  const dropped = Object.entries(given).map(([name, value]) =>
    Object.hasOwn(kept, name) ? droppedField(value, Reflect.get(kept, name), `${path}.${name}`) : `${path}.${name}`,
  );
  return dropped.find(Boolean);
}
