import type { NewMessage } from '../graph/messages.ts';
import { ModelError } from '../sdk/errors.ts';
import type { Model, ModelRequest } from '../sdk/models/model.ts';

/** Text, a structured value, calls of tools, or an error to throw. */
export type ScriptedTurn =
  | string
  | { json: unknown }
  | { calls: { name: string; args: unknown }[]; text?: string }
  | Error;

export interface ScriptedModel extends Model {
  /** What it has been sent, in order. */
  requests: ModelRequest[];
}

/** A model that gives these answers in order, or whatever the function returns for each request. */
export function scriptedModel(script: ScriptedTurn[] | ((request: ModelRequest) => ScriptedTurn)): ScriptedModel {
  const requests: ModelRequest[] = [];
  return {
    name: 'default',
    settings: {},
    requests,
    async complete(request, { onToken }) {
      const number = requests.push(request);
      const turn = typeof script === 'function' ? script(request) : script[number - 1];
      if (turn === undefined)
        throw new ModelError('SCRIPT_ENDED', `The scripted model has no answer for request ${number}.`);
      if (turn instanceof Error) throw turn;
      if (typeof turn === 'string') onToken(turn);
      return { message: messageFor(turn, number), usage: null };
    },
  };
}

function messageFor(turn: Exclude<ScriptedTurn, Error>, number: number): NewMessage {
  if (typeof turn === 'string') return { role: 'assistant', content: turn };
  if ('json' in turn) return { role: 'assistant', content: JSON.stringify(turn.json) };
  const tool_calls = turn.calls.map(({ name, args }, index) => ({
    id: `call_${number}_${index}`,
    // A string is passed as it is, so that a test can send arguments that are not JSON.
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
  return { role: 'assistant', content: turn.text ?? null, tool_calls };
}
