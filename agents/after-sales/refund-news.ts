// Posting to the conversation that asked for a refund, where staff may have forked its run.
import { type Context, HoldpointError } from 'holdpoint';
import { caseOf, type RefundCase } from './refund-history.ts';

/** A fork reaches the conversation only once it has paid. Until then it is a trial, of which the customer hears nothing. */
export async function postNews(threadId: string | null, content: string, ctx: Context): Promise<void> {
  try {
    if (threadId) await ctx.postMessage({ threadId, content });
  } catch (error) {
    if (!(error instanceof HoldpointError && error.code === 'FORK_ISOLATED')) throw error;
  }
}

/** For a run that the conversation started. The refund has that turn's id as its `requestId`, and its forks copy that. */
export async function forksOf(runId: string, ctx: Context): Promise<RefundCase[]> {
  const runs = ctx.parent ? await ctx.listRuns({ agent: 'refund', metadata: { requestId: ctx.parent.runId } }) : [];
  return runs.flatMap((run) => (run.id === runId ? [] : (caseOf(run) ?? [])));
}

/** "Nothing was paid" would be false where a fork has paid in the run's place. */
export async function isPaidByFork(runId: string, ctx: Context): Promise<boolean> {
  return (await forksOf(runId, ctx)).some((fork) => 'paid' in fork);
}
