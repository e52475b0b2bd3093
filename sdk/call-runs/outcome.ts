import { isDeepStrictEqual } from 'node:util';
import type { Failure } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import type { RunStatus } from '../runs.ts';
import { impliedDefaults } from '../tool-arguments.ts';
import { parseArguments, type Tool } from '../tool.ts';

/** What a summary and a view of a call's run both have. */
export interface CallRun {
  status: RunStatus;
  output: Record<string, unknown>;
  error: Failure | null;
  effects: { result?: unknown; isUndone?: boolean | undefined }[];
}

export type CallOutcome = { result: unknown; editedArgs: unknown } | { error: Failure };

/** What became of the call of a run that has ended. A cancel can come too late, so the run's status alone does not say. */
export function outcomeOf({ status, output, error, effects: [effect] }: CallRun): CallOutcome {
  if (effect?.isUndone) return { error: { code: 'UNDONE', message: 'The call was carried out, and then undone.' } };
  if (effect ?? status === 'succeeded')
    return { result: effect ? effect.result : output.result, editedArgs: output.editedArgs ?? undefined };
  return { error: error ?? { code: 'CANCELLED', message: 'The call was cancelled, and was not carried out.' } };
}

/** What makes two calls of a tool the same: their arguments with the defaults, unless a default is new each time. */
export function comparableArguments(tool: Tool, args: unknown): Json {
  const parsed = parseArguments(tool, args);
  if (!isDeepStrictEqual(parsed, parseArguments(tool, args))) return args as Json;
  return (impliedDefaults.get(tool.input)?.(parsed) ?? parsed) as Json;
}
