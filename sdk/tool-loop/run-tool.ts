import { messageOf } from '../../graph/errors.ts';
import { InexactNumberError, parseExactJson } from '../../graph/json-numbers.ts';
import type { NewMessage } from '../../graph/messages.ts';
import { didYouMean } from '../../graph/suggest.ts';
import { callOrDefer } from '../call-runs/deferred-calls.ts';
import type { Context } from '../context.ts';
import { ToolError } from '../errors.ts';
import { onlyReads, type Tool } from '../tool.ts';
import type { Conversation, LoopSettings } from './options.ts';
import { resultMessage, toldFailure, toldSuccess, type KeyedCall } from './results.ts';

/** Far more than a model asks for on purpose, and far fewer than a round may hold. */
const MOST_READS_AT_ONCE = 100;

/** The calls of one turn, a round at a time: neighbouring reads together, and each effect alone. */
export function batchesOf(calls: KeyedCall[], tools: ReadonlyMap<string, Tool>): KeyedCall[][] {
  const isRead = ({ call }: KeyedCall): boolean => onlyReads(tools.get(call.function.name));
  const batches: KeyedCall[][] = [];
  for (const call of calls) {
    const last = batches.at(-1);
    if (last?.[0] && isRead(last[0]) && isRead(call) && last.length < MOST_READS_AT_ONCE) last.push(call);
    else batches.push([call]);
  }
  return batches;
}

/** Makes one call that a model asked for. However it ends, the model is told. */
export async function runTool(
  asked: KeyedCall,
  {
    tools,
    maxResultLength,
    waitForApproval,
  }: Pick<LoopSettings<Conversation>, 'tools' | 'maxResultLength' | 'waitForApproval'>,
  ctx: Context,
): Promise<NewMessage> {
  const { name, arguments: text } = asked.call.function;
  let edited: unknown;
  try {
    const tool = tools.get(name);
    if (!tool) throw new ToolError('UNKNOWN_TOOL', `There is no tool "${name}".${didYouMean(name, tools.keys())}`);
    const args = argumentsIn(text);
    const answer =
      waitForApproval || onlyReads(tool)
        ? { result: await ctx.call(tool, args, { key: asked.key, onEdit: (changed) => (edited = changed) }) }
        : await callOrDefer(tool, args, asked.key, ctx);
    return resultMessage(
      asked,
      'result' in answer ? toldSuccess(tool, answer.result) : answer,
      edited,
      maxResultLength,
    );
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    return resultMessage(asked, toldFailure(error), edited, maxResultLength);
  }
}

export function argumentsIn(text: string): unknown {
  try {
    return parseExactJson(text.trim() || '{}');
  } catch (error) {
    if (error instanceof InexactNumberError) throw new ToolError('INVALID_ARGUMENTS', error.message);
    throw new ToolError('INVALID_JSON', `The arguments are not valid JSON. ${messageOf(error)}`);
  }
}
