// Tells a customer what their `refund` run cannot: that it was cancelled or failed, what a fork of it paid, and that a
// payment failed after the run had ended. It speaks only from the run's records, and never repeats what the run has said.
import {
  type Agent,
  type Context,
  defineAgent,
  END,
  HoldpointError,
  START,
  StateGraph,
  type StateOf,
  type UpdateOf,
  z,
} from 'holdpoint';
import { askShop, awaitUpdate, followPending, MOST_ASKS, troubleWith } from './follow-payment.ts';
import type { Settings } from './options.ts';
import { Language } from './reader/reading.ts';
import { caseOf, isOpen, statusOfPayment } from './refund-history.ts';
import type { RefundStatus } from './refund-status.ts';
import { Payment, type ShopTools } from './tools.ts';

const NAME = 'refund-watch';
/** How often a refund that has succeeded, and may yet fail, is asked about without an event. */
const LATE_ASKS = 5;

const fields = {
  runId: z.string(),
  /** The conversation. */
  threadId: z.string(),
  language: Language.default('en'),
  /** In the metadata of the run, and so of its forks. Null where the run is itself a fork, which posts nothing. */
  requestId: z.string().nullable().default(null),

  orderName: z.string().default(''),
  payment: Payment.nullable().default(null),
  /** How often the shop has been asked about a pending payment. Null once it is asked no more. */
  asks: z.int().nullable().default(null),
  lateAsks: z.int().default(0),
};
type State = StateOf<typeof fields>;
type Update = UpdateOf<typeof fields>;
type Watch = Pick<State, 'runId' | 'threadId' | 'language' | 'requestId'>;

export async function startWatch(watch: Watch, ctx: Context): Promise<void> {
  try {
    await ctx.startRun({ agent: NAME, threadKey: watch.runId, input: watch });
  } catch (error) {
    // A config may leave this agent out.
    if (!(error instanceof HoldpointError && error.code === 'NOT_FOUND')) throw error;
  }
}

/** Cancels a refund for its customer, who hears so in the reply and must not hear it again. Returns whether it stopped. */
export async function cancelUnwatched(runId: string, ctx: Context): Promise<boolean> {
  const [watch] = await ctx.listRuns({ agent: NAME, threadKey: runId, live: true });
  if (watch) await ctx.cancelRun(watch.id);
  const { stopped } = await ctx.cancelRun(runId);
  if (watch && !stopped) await ctx.startRun({ agent: NAME, threadKey: runId, input: watch.input });
  return stopped;
}

export function refundWatchAgent(tools: ShopTools, { shop, repliesIn }: Settings): Agent {
  const { refundsMayFailForMs = 0 } = shop;

  function tell({ threadId, language, orderName }: State, status: RefundStatus, ctx: Context): Promise<void> {
    return ctx.postMessage({ threadId, content: repliesIn(language).refundStatus(orderName, status) });
  }

  /** A fork may not post to the conversation, so each that has paid, or still may, gets a watch. Returns how many. */
  async function watchForks({ runId, threadId, language, requestId }: State, ctx: Context): Promise<number> {
    const runs = requestId ? await ctx.listRuns({ agent: 'refund', metadata: { requestId } }) : [];
    const forks = runs
      .flatMap((run) => (run.id === runId ? [] : (caseOf(run) ?? [])))
      .filter((fork) => isOpen(fork) || fork.payment);
    for (const fork of forks) await startWatch({ runId: fork.runId, threadId, language, requestId: null }, ctx);
    return forks.length;
  }

  async function awaitEnd(state: State, ctx: Context): Promise<Update> {
    const run = await ctx.waitForRun(state.runId);
    const refund = caseOf(run);
    const forks = await watchForks(state, ctx);
    if (!refund) return {};
    const { stage, orderName, payment } = refund;
    // "Nothing was paid" would mislead where a fork has taken the run's place.
    const isReplaced = forks > 0 && !payment;
    const isTold = state.requestId !== null && stage === run.output.told;
    if (!isTold && !isReplaced)
      await tell({ ...state, orderName }, stage === 'withdrawn' ? { stage: 'cancelled' } : refund, ctx);
    // A run that succeeded has followed its payment as far as it can be.
    return { orderName, payment, asks: run.status === 'succeeded' ? null : 0 };
  }

  async function follow(state: State, ctx: Context): Promise<Update> {
    const pending = { ...state, payment: Payment.parse(state.payment), asks: state.asks ?? 0 };
    const { payment, asks, trouble } = await followPending(pending, tools, ctx);
    if (trouble) await ctx.handOff(trouble);
    if (payment.status !== 'pending') await tell(state, statusOfPayment(payment), ctx);
    return { payment, asks };
  }

  async function awaitFailure(state: State, ctx: Context): Promise<Update> {
    const paid = Payment.parse(state.payment);
    const hadEvent = await awaitUpdate(paid, Math.ceil(refundsMayFailForMs / LATE_ASKS), ctx);
    const payment = (await askShop(paid, tools, ctx)) ?? paid;
    const trouble = troubleWith(payment, state.orderName);
    if (!trouble) return { lateAsks: state.lateAsks + (hadEvent ? 0 : 1) };
    await ctx.handOff(trouble);
    await tell(state, statusOfPayment(payment), ctx);
    return { payment };
  }

  function next({ payment, asks, lateAsks }: State): string {
    if (payment?.status === 'pending' && asks !== null) return 'follow';
    const mayFail = payment?.id && payment.status === 'succeeded' && refundsMayFailForMs > 0;
    return mayFail && lateAsks < LATE_ASKS ? 'await_failure' : END;
  }

  const graph = new StateGraph(fields)
    .addNode('await_end', awaitEnd)
    .addNode('follow', follow)
    .addNode('await_failure', awaitFailure)
    .addEdge(START, 'await_end');
  for (const node of ['await_end', 'follow', 'await_failure'])
    graph.addConditionalEdges(node, next, ['follow', 'await_failure', END]);

  return defineAgent({
    name: NAME,
    description: 'Tells the customer of a refund that is cancelled or forked, or that fails after it was paid.',
    graph: graph.compile(),
    tools: [tools.getRefund],
    requiresUser: true,
    input: ['runId', 'threadId', 'language', 'requestId'],
    output: ['runId', 'payment'],
    limits: { rounds: 2 * MOST_ASKS },
  });
}
