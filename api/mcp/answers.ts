/**
 * What an MCP client is told of a call's run. Some clients show their model only the text of an answer and some only its
 * structured content, so whatever the model must know is in both.
 */
import type { CallToolResult } from '@modelcontextprotocol/server';
import type { Failure } from '../../graph/errors.ts';
import { toMcpResult } from '../../providers/mcp/result.ts';
import type { RunView } from '../../runtime/runs/view.ts';
import { CHECK_CALL } from '../../sdk/call-runs/gate-agent.ts';
import { outcomeOf } from '../../sdk/call-runs/outcome.ts';
import { toldSuccess } from '../../sdk/tool-loop/results.ts';
import type { Tool } from '../../sdk/tool.ts';

export type Asking = 'first' | 'repeat' | 'check';

export function answerOf(run: RunView, tool: Tool | undefined, asking: Asking): CallToolResult {
  const { id: runId, finishedAt } = run;
  if (finishedAt === null) return pendingAnswer(run, asking);
  const outcome = outcomeOf(run);
  if ('error' in outcome) return errorAnswer(outcome.error, runId);

  const { result, editedArgs } = outcome;
  const plain = toMcpResult(result, toldSuccess(tool, result).content);
  const message = [
    asking === 'repeat' && `The same call was already carried out at ${finishedAt}, so it was not done again.`,
    asking === 'check' && 'The call was carried out.',
    editedArgs !== undefined && `An approver changed the arguments to ${JSON.stringify(editedArgs)}.`,
  ]
    .filter(Boolean)
    .join(' ');
  if (!message) return { ...plain, _meta: { 'holdpoint/runId': runId } };
  return {
    content: [{ type: 'text', text: `${message} Its result follows.` }, ...plain.content],
    structuredContent: { status: 'succeeded', runId, message, isRepeat: asking === 'repeat', editedArgs, result },
  };
}

/** It is no error, since a model answers an error by trying again. */
function pendingAnswer({ id: runId, waitingFor }: RunView, asking: Asking): CallToolResult {
  const waitsFor = (kind: string): boolean => waitingFor.some((wait) => wait.kind === kind);
  const state = waitsFor('approval')
    ? 'It waits for a person to approve it, and has not been carried out.'
    : waitsFor('effect')
      ? 'It was sent and no answer came, so a person is finding out whether it took effect.'
      : 'It has not finished.';
  const opening =
    asking === 'repeat' ? 'The same call is already pending, so no second one was made.' : 'The call is pending.';
  const message = `${opening} ${state} To learn its outcome, call ${CHECK_CALL} later with ${JSON.stringify({ runId })}.`;
  return {
    content: [{ type: 'text', text: message }],
    structuredContent: { status: 'pending', runId, message, isRepeat: asking === 'repeat' },
  };
}

export function errorAnswer({ code, message }: Failure, runId?: string): CallToolResult {
  return {
    isError: true,
    content: [{ type: 'text', text: `${code}: ${message}` }],
    structuredContent: { status: 'failed', runId, code, message },
  };
}
