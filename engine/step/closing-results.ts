import { isDeepStrictEqual } from 'node:util';
import type { Message, NewMessage } from '../../graph/messages.ts';
import { unansweredCalls } from '../../sdk/tool-loop/history.ts';
import { resultMessage, toldFailure, toldSuccess, type Told } from '../../sdk/tool-loop/results.ts';
import type { Tool } from '../../sdk/tool.ts';
import { sentArguments, type Call } from '../journal.ts';

/** With `args` and `approval`, the result also says what an approver changed. */
type Recorded = Pick<Call, 'name' | 'status' | 'result' | 'error'> &
  Partial<Pick<Call, 'args' | 'sentArgs' | 'approval'>>;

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
