import { isDeepStrictEqual } from 'node:util';
import type { Message, NewMessage } from '../../graph/messages.ts';
import { sentArguments, type Call } from '../../engine/journal.ts';
import { callsTools, resultsOf } from '../models/history.ts';
import type { Tool } from '../tool.ts';
import { resultMessage, toldFailure, toldSuccess, type KeyedCall, type Told } from './results.ts';

/** With `args` and `approval`, the result also says what an approver changed. */
type Recorded = Pick<Call, 'name' | 'status' | 'result' | 'error'> &
  Partial<Pick<Call, 'args' | 'sentArgs' | 'approval'>>;

/** A model's own call ids may be empty or reused, so a call is known by its message and its place in it. */
export function keyedCalls(message: Message | undefined): KeyedCall[] {
  return message?.tool_calls?.map((call, index) => ({ key: `${message.id}#${index}`, call })) ?? [];
}

/** The calls of the last message that asked for any, if they have no result yet. A fallback reply may follow it. */
export function unansweredCalls(messages: readonly Message[]): KeyedCall[] {
  const position = messages.findLastIndex(callsTools);
  if (position < 0) return [];
  const results = resultsOf(messages, position);
  return keyedCalls(messages[position]).filter((_call, index) => !results[index]);
}

/** The results of the calls that an ended run left open. `recorded` holds that run's tool calls by key. */
export function closingResults(
  messages: readonly Message[],
  recorded: ReadonlyMap<string, Recorded>,
  tools: ReadonlyMap<string, Tool>,
): NewMessage[] {
  return unansweredCalls(messages).map((open) => {
    const call = recorded.get(open.key);
    return resultMessage(open, toldOf(call, tools.get(open.call.function.name)), call && editedArgs(call));
  });
}

function toldOf(call: Recorded | undefined, tool: Tool | undefined): Told {
  if (call?.status === 'succeeded') return toldSuccess(tool, call.result);
  if (call?.status === 'failed' && call.error) return toldFailure(call.error);
  if (call && call.status !== 'pending' && tool?.effect) {
    return toldFailure({ code: 'OUTCOME_UNKNOWN', message: 'This call was sent, and may have taken effect.' });
  }
  const fate = call?.status === 'started' ? 'before it gave a result' : 'and was not run';
  return toldFailure({ code: 'CANCELLED', message: `This call was cancelled ${fate}.` });
}

function editedArgs({ status, args = null, sentArgs = null, approval = null }: Recorded): unknown {
  const sent = sentArguments({ status, args, sentArgs, approval });
  return isDeepStrictEqual(sent, args) ? undefined : sent;
}
