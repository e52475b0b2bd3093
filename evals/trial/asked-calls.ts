import type { Call } from '../../engine/journal.ts';
import { parseJsonKeepingDigits } from '../../graph/json-numbers.ts';
import type { Json } from '../../graph/json.ts';
import type { Message } from '../../graph/messages.ts';
import type { ModelRequest } from '../../sdk/models/model.ts';
import { keyedCalls } from '../../sdk/tool-loop/history.ts';
import { argumentsIn } from '../../sdk/tool-loop/run-tool.ts';
import { parseArguments } from '../../sdk/tool.ts';
import type { InMemoryRun } from '../../testing/in-memory/run.ts';

/** `id` gives its place among the calls, and `key` is the same at every look. */
type Asked = Pick<Call, 'id' | 'name' | 'args'> & { key: string };

/** A run's tool calls, with those that its model asked for and that were refused before anything was recorded. */
export function askedCalls(run: InMemoryRun): Asked[] {
  const made = run.calls.filter(({ kind }) => kind === 'tool');
  const answers = run.calls.filter(({ kind, status }) => kind === 'model' && status === 'succeeded');
  const refused = answers.flatMap((answer) => refusedIn(answer, made, run));
  return [...made.map((call) => ({ ...call, key: call.id })), ...refused];
}

function refusedIn({ id, args: request, result }: Call, made: Call[], { thread }: InMemoryRun): Asked[] {
  const { tools: offered = [] } = request as Pick<ModelRequest, 'tools'>;
  // Each takes the id of the call which was asked for before it, so that a stable sort puts it just after that one.
  let previous = id;
  return keyedCalls({ ...(result as Message), id }).flatMap(({ key, call }) => {
    const { name, arguments: text } = call.function;
    const recorded = made.find((each) => each.key === key);
    previous = recorded?.id ?? previous;
    const tool = offered.some((each) => each.name === name) && thread.agent.tools.get(name);
    let args: Json = text;
    try {
      // A call that is refused for a long number was still asked for, and a check may name that number.
      args = parseJsonKeepingDigits(text.trim() || '{}') as Json;
      const given = argumentsIn(text);
      if (tool) parseArguments(tool, given);
      if (tool || recorded) return [];
    } catch {
      // Refused, as a tool that was not offered is.
    }
    return [{ id: previous, key, name, args }];
  });
}
