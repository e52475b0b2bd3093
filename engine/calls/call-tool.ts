import type { CallOptions } from '../../sdk/context.ts';
import { isOutage } from '../../sdk/errors.ts';
import { parseArguments, type Tool } from '../../sdk/tool.ts';
import { digestOf } from '../digest.ts';
import type { Execution } from '../execution.ts';
import { isFinished, sentArguments, type Call } from '../journal.ts';
import type { Request } from '../replay/call-log.ts';
import { MAX_REVISIONS, mismatch } from '../replay/matching.ts';
import { Pause, type NodePass } from '../replay/node-pass.ts';
import type { Allowed } from './allowance.ts';
import { passGate } from './approval-gate.ts';
import { attemptCached } from './cached-call.ts';
import { attemptCall, errorOf, isInDoubt } from './send-call.ts';
import { describeEffect, effectNow, toolOperation } from './tool-operation.ts';

/** Calls a tool and, if it is down, its backup and then its fixed answer. */
export async function callTool(
  execution: Execution,
  pass: NodePass,
  tool: Tool,
  args: unknown,
  options: CallOptions<unknown>,
): Promise<unknown> {
  const { agent } = execution.host;
  // The agent's own definition is the one that runs, so that a look-alike cannot shed the gate.
  const own = agent.tools.get(tool?.name);
  if (!own)
    throw execution.fail(
      'TOOL_NOT_ALLOWED',
      `Agent "${agent.name}" was not given tool "${tool?.name}". Add it to "tools".`,
    );
  const { backup, fallback } = own.definition;
  try {
    return await callOnce(execution, pass, own, args, options);
  } catch (error) {
    if (!isOutage(error)) throw error;
    try {
      if (!backup) throw error;
      return await callTool(execution, pass, backup, args, options);
    } catch (last) {
      if (!fallback || !isOutage(last)) throw last;
      return fallback(parseArguments(own, args), last);
    }
  }
}

async function callOnce(
  execution: Execution,
  pass: NodePass,
  tool: Tool,
  requested: unknown,
  options: CallOptions<unknown>,
): Promise<unknown> {
  const { name, effect } = tool;
  const { key, onEdit } = options;
  const args = parseArguments(tool, requested);
  const request: Request = {
    scope: pass.path,
    kind: 'tool',
    name,
    key,
    args,
    digest: digestOf(requested),
    effect,
    undoes: pass.undoes,
  };
  // Before it takes a record, which may be one that a slower branch is about to ask for.
  if (effect && !(await execution.open()).recordOf(request)) await execution.catchUp(pass, { name, key: key ?? null });

  const finish = (): Promise<Call> => finishCall(execution, pass, tool, request, options);
  const call = await (effect && key === undefined ? aloneOfItsTool(execution, pass, name, finish) : finish());
  if (digestOf(sentArguments(call)) !== digestOf(call.args)) onEdit?.(sentArguments(call));
  if (call.status === 'failed') throw errorOf(call);
  return call.result;
}

/** Only their order tells a tool's unkeyed effects apart, and it gives each its idempotency key. */
async function aloneOfItsTool(
  execution: Execution,
  { unkeyedEffects }: NodePass,
  name: string,
  finish: () => Promise<Call>,
): Promise<Call> {
  if (unkeyedEffects.has(name)) {
    throw execution.fail(
      'INVALID_CALL',
      `Effect "${name}" is called twice at once. Give each call a key: ctx.call(tool, args, { key }).`,
    );
  }
  unkeyedEffects.add(name);
  try {
    const call = await finish();
    unkeyedEffects.delete(name);
    return call;
  } catch (error) {
    // A paused call is still under way.
    if (!(error instanceof Pause)) unkeyedEffects.delete(name);
    throw error;
  }
}

async function finishCall(
  execution: Execution,
  pass: NodePass,
  tool: Tool,
  request: Request,
  options: CallOptions<unknown>,
): Promise<Call> {
  const { call, callLog } = await execution.take(pass, request);
  if (call.digest !== request.digest) await changeArguments(execution, call, request);
  if (!isFinished(call)) call.effect = effectNow(call, tool);
  let allowed: Allowed | undefined;
  if (call.status === 'pending') {
    await describeEffect(execution, tool, call);
    if (call.effect) await execution.catchUp(pass, call);
    if (call.effect || tool.definition.approval) execution.holdIfGuessing(pass);
    // Stored before anything can end the run, so that an ending run knows of it and asks what became of it.
    if (isInDoubt(execution, call) && callLog.isNew(call)) await execution.save(call, {});
    allowed = await passGate(execution, tool, call, options);
  }
  if (!isFinished(call)) {
    const operation = toolOperation(tool, call, execution);
    const attempt = { execution, callLog, call, operation, allowed, signal: pass.signal };
    const { cache } = tool.definition;
    await (cache ? attemptCached(attempt, { policy: cache, asked: call.args }) : attemptCall(attempt));
  }
  return call;
}

async function changeArguments(execution: Execution, call: Call, { digest, args, effect }: Request): Promise<void> {
  const isGuarded = call.effect !== null || call.approval !== null;
  const mayBeSent = call.sentArgs !== null || (call.status !== 'pending' && call.status !== 'failed');
  const isEffect = call.effect !== null || (effect !== undefined && call.approval !== null);
  if (isEffect && mayBeSent) throw execution.halt({ failure: mismatch(call, 'asks for it with other arguments') });
  if (call.approval && ++call.revisions > MAX_REVISIONS) {
    throw execution.halt({ failure: mismatch(call, 'asks for it with other arguments each time it starts') });
  }
  // An answer or a refusal was for the old arguments. An outage was not, so its attempts stay spent.
  const isStale = isFinished(call) && (!call.error?.transient || call.approval !== null);
  const afresh = { attempts: 0, finishedAt: null, cacheHit: undefined, result: null, error: null, sentArgs: null };
  Object.assign(call, { digest, args, approval: null }, isStale && afresh);
  // The new arguments have yet to pass the gate.
  if (isStale || !isFinished(call)) call.status = 'pending';
  if (isGuarded) await execution.record((journal) => journal.revise(call));
}
