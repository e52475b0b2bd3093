/** Judges an approver's edit of a call's arguments. */
import { isDeepStrictEqual } from 'node:util';
import { HoldpointError, messageOf } from '../../graph/errors.ts';
import { toJson, type Json } from '../../graph/json.ts';
import type { ApprovalTerms } from '../../sdk/approval-policy.ts';
import { moneyOf, parseArguments, type Tool } from '../../sdk/tool.ts';
import { digestOf } from '../digest.ts';
import { approvalTerms, policyFor } from './approval-terms.ts';

export class EditRefused extends HoldpointError {}

export interface Edit {
  args: Json;
  terms: ApprovalTerms;
}

interface Pending {
  /** What the node asked for. */
  requested: Json;
  /** What is to be signed now, which an earlier edit may have changed. */
  args: Json;
  required: number;
  groups: readonly string[];
  /** An undo of part of an effect would count as an undo of all of it. */
  isUndo: boolean;
}

export function allowsAnyEdit(tool: Tool, requested: Json): boolean {
  try {
    // An editor starts from the stored arguments. A schema that transforms would do so a second time, unseen.
    const isStable = isDeepStrictEqual(parseArguments(tool, requested), toJson(requested, 'arguments'));
    return isStable && Boolean(policyFor(tool, requested)?.editable);
  } catch {
    // A schema or policy that a deploy has broken must not take the whole inbox down with it.
    return false;
  }
}

/** The new arguments and what their approval takes, or nothing if they are the same as before. Throws `EditRefused`. */
export function judgeEdit(
  tool: Tool,
  given: unknown,
  { requested, args: current, isUndo, ...before }: Pending,
): Edit | undefined {
  if (digestOf(given) === digestOf(current)) return undefined;
  const args = parsed(tool, given);
  const stray = droppedField(given, args, 'args');
  if (stray) throw new EditRefused('INVALID_ARGUMENTS', `${stray}: "${tool.name}" has no such argument.`);
  if (digestOf(args) === digestOf(current)) return undefined;

  if (isUndo)
    throw new EditRefused('EDIT_NOT_ALLOWED', 'An undo cannot be edited. Reject it, and staff are handed it.');
  const refusal = `The policy of "${tool.name}" does not allow this edit.`;
  if (!allowsAnyEdit(tool, requested)) throw new EditRefused('EDIT_NOT_ALLOWED', refusal);
  const { editable, editHint } = policyFor(tool, requested) ?? {};
  if (typeof editable === 'function' && !editable(args, requested))
    throw new EditRefused('EDIT_NOT_ALLOWED', editHint || refusal);
  const terms = approvalTerms(tool, args, true);
  return terms && { args, terms: stricterOf(terms, before) };
}

/** An edit can make the terms stricter, and never easier, or one person could edit their way past a second. */
function stricterOf(terms: ApprovalTerms, before: Pick<Pending, 'required' | 'groups'>): ApprovalTerms {
  const bothName = before.groups.length > 0 && terms.groups.length > 0;
  const groups = bothName
    ? terms.groups.filter((group) => before.groups.includes(group))
    : [...before.groups, ...terms.groups];
  if (bothName && groups.length === 0) {
    const message = `This edit would hand the request from ${before.groups.join(' or ')} to ${terms.groups.join(' or ')}. Reject it instead.`;
    throw new EditRefused('EDIT_NOT_ALLOWED', message);
  }
  return { ...terms, groups, required: Math.max(before.required, terms.required) };
}

function parsed(tool: Tool, args: unknown): Json {
  try {
    const valid = parseArguments(tool, args);
    moneyOf(tool, valid);
    return valid;
  } catch (error) {
    throw new EditRefused('INVALID_ARGUMENTS', `args: ${messageOf(error)}`);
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
