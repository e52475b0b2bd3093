import { setTimeout as delay } from 'node:timers/promises';
import { v7 as uuid } from 'uuid';
import type { Failure } from '../../graph/errors.ts';
import type { CallOptions } from '../context.ts';
import { isOutage, ToolError } from '../errors.ts';
import { isFinished, type Call, type CallApproval, type Facts } from '../journal.ts';
import { approvalTerms, parseArguments, type Tool } from '../tool.ts';
import { attemptCall, errorOf } from './attempts.ts';
import { attemptCached } from './cached-call.ts';
import type { Execution } from './execution.ts';
import { digestOf, type Ledger, type Request } from './ledger.ts';
import { Pause, type Scope } from './scope.ts';
import { sentArguments, toolOperation } from './tool-operation.ts';

/** How long a new effect waits for the node's concurrent branches to reach the effects that they started before. */
const CATCH_UP = { checks: 40, everyMs: 50 };

/** Calls a tool and, if it is down, its backup and then its fixed answer. */
export async function callTool(
  execution: Execution,
  scope: Scope,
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
    return await callOnce(execution, scope, own, args, options);
  } catch (error) {
    if (!isOutage(error)) throw error;
    try {
      if (!backup) throw error;
      return await callTool(execution, scope, backup, args, options);
    } catch (last) {
      if (!fallback || !isOutage(last)) throw last;
      return fallback(parseArguments(own, args), last);
    }
  }
}

async function callOnce(
  execution: Execution,
  scope: Scope,
  tool: Tool,
  requested: unknown,
  { key, facts, onEdit }: CallOptions<unknown>,
): Promise<unknown> {
  const { name, effect } = tool;
  const args = parseArguments(tool, requested);
  const needsTurn = effect !== undefined && key === undefined;
  if (needsTurn && scope.unkeyedEffects.has(name)) {
    throw execution.fail(
      'INVALID_CALL',
      `Effect "${name}" is called twice at once. Give each call a key: ctx.call(tool, args, { key }).`,
    );
  }
  if (needsTurn) scope.unkeyedEffects.add(name);
  const call = await finishCall(execution, scope, tool, { key, args, digest: digestOf(requested) }, facts).catch(
    (error: unknown) => {
      // A paused call is still under way.
      if (needsTurn && !(error instanceof Pause)) scope.unkeyedEffects.delete(name);
      throw error;
    },
  );
  if (needsTurn) scope.unkeyedEffects.delete(name);

  if (digestOf(sentArguments(call)) !== digestOf(call.args)) onEdit?.(sentArguments(call));
  if (call.status === 'failed') throw errorOf(call);
  return call.result;
}

async function finishCall(
  execution: Execution,
  scope: Scope,
  tool: Tool,
  { key, args, digest }: Pick<Request, 'key' | 'args' | 'digest'>,
  facts: Facts | undefined,
): Promise<Call> {
  const { name, effect } = tool;
  const { call, ledger } = await execution.take(scope, { kind: 'tool', name, key, digest, args, effect });
  if (call.digest !== digest) {
    if (call.effect || call.approval) {
      throw execution.halt({ failure: mismatch(call, 'asks for it with other arguments') });
    }
    // An answer or a refusal was for the old arguments. An outage was not, so its attempts stay spent.
    const isStale = isFinished(call) && !call.error?.transient;
    Object.assign(call, { digest, args }, isStale && { attempts: 0, finishedAt: null, cacheHit: undefined });
    // The new arguments have yet to pass the gate.
    if (isStale || !isFinished(call)) call.status = 'pending';
  }
  if (call.status === 'pending') {
    if (effect) await awaitEarlierEffects(execution, ledger, scope);
    await passGate(execution, tool, call, facts);
  }
  if (!isFinished(call)) {
    const operation = toolOperation(tool, call, execution.host);
    const attempt = { execution, ledger, call, operation, signal: scope.signal };
    const { cache } = tool.definition;
    await (cache ? attemptCached(attempt, { policy: cache, asked: call.args }) : attemptCall(attempt));
  }
  return call;
}

export function mismatch({ name }: Call, how: string): Failure {
  const cause = `The node had asked for "${name}" before it paused or crashed, and now ${how}.`;
  return { code: 'REPLAY_MISMATCH', message: `${cause} Wrap values such as the time or a random id in ctx.once.` };
}

/** A node that skips an effect it had started must not send another in its place. */
export async function awaitEarlierEffects(execution: Execution, ledger: Ledger, { path }: Scope): Promise<void> {
  for (let checks = 0; ; checks++) {
    const skipped = ledger.unreachedEffect(path, { nested: false });
    if (!skipped) return;
    if (checks === CATCH_UP.checks)
      throw execution.halt({ failure: mismatch(skipped, 'asks for another effect instead') });
    await delay(CATCH_UP.everyMs);
  }
}

/** Returns when the call may be sent, or has failed for want of an approval. */
async function passGate(execution: Execution, tool: Tool, call: Call, facts: Facts | undefined): Promise<void> {
  if (!call.approval) {
    const terms = approvalTerms(tool, call.args, execution.host.isFork && call.effect !== null, facts);
    if (!terms) return;
    await execution.checkBudget();
    call.approval = { id: uuid(), status: 'pending', args: call.args, expiresAt: null, comment: null };
    execution.asks.push({ call, terms });
  }
  const { id, status, expiresAt } = call.approval;
  if (status === 'pending') throw new Pause([{ kind: 'approval', id, until: expiresAt ?? undefined }]);
  if (status === 'approved') return;
  const { code, message } = refusal(tool, call.approval);
  await execution.save(call, { status: 'failed', error: { code, message } });
}

function refusal({ name }: Tool, { status, comment }: CallApproval): ToolError {
  if (status === 'expired')
    return new ToolError('APPROVAL_EXPIRED', `Nobody approved "${name}" in time, so it was not carried out.`);
  return new ToolError(
    'APPROVAL_REJECTED',
    `"${name}" was not approved, so it was not carried out.${comment ? ` Reason: ${comment}` : ''}`,
  );
}
