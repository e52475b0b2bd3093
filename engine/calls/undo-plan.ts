/** What an effect records so that it can be undone, whatever code is deployed by then. */
import { messageOf } from '../../graph/errors.ts';
import { toJson, type Json } from '../../graph/json.ts';
import type { Agent } from '../../sdk/agent.ts';
import { ToolError } from '../../sdk/errors.ts';
import type { RunEnding } from '../../sdk/runs.ts';
import type { Tool } from '../../sdk/tool.ts';
import { sentArguments, type Call } from '../journal.ts';

/** An undo is never undone in its turn. */
export function undoPlanOf({ definition }: Agent, { definition: { undo } }: Tool, call: Call): Call['undo'] {
  const { undoOn: on = ['failed', 'cancelled'] } = definition;
  return undo && !call.undoes ? { on, tool: undo.tool.name } : null;
}

/** Runs an author's code. */
export function undoArguments(tool: Tool | undefined, call: Call): Json {
  const undo = tool?.definition.undo;
  if (!undo || undo.tool.name !== call.undo?.tool)
    throw new ToolError('TOOL_NOT_ALLOWED', `"${call.name}" no longer has this undo.`);
  try {
    return toJson(undo.args(...structuredClone([sentArguments(call), call.result] as const)), 'arguments');
  } catch (error) {
    const cause = call.isResolved ? ' from the result that a person recorded' : '';
    throw new ToolError(
      'INVALID_ARGUMENTS',
      `The arguments of its undo cannot be worked out${cause}. ${messageOf(error)}`,
    );
  }
}

/** The effects that a run which ends in this way must undo, last first. `calls` are in the order of their steps. */
export function effectsToUndo(calls: Call[], ending: RunEnding): Call[] {
  const due = calls.filter(
    ({ status, paid, undo }) => status === 'succeeded' && paid !== 0 && undo?.on.includes(ending),
  );
  return due.toSorted((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0)).toReversed();
}
