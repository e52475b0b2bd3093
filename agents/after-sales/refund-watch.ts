// Does what a `refund` run cannot: it speaks for one that was cancelled or failed, and finds a payment that fails after the
// run has ended. It speaks only from the run's records, and never repeats what the run has said.
import {
  type Agent,
  type Context,
  defineAgent,
  END,
  HoldpointError,
  type RunSummary,
  START,
  StateGraph,
  type StateOf,
  type UpdateOf,
  z,
} from 'holdpoint';
import { awaitUpdate, followPending, keepAsking, MOST_ASKS, troubleWith } from './follow-payment.ts';
import type { Settings } from './options.ts';
import { correctLedger, Payment, statusOfPayment } from './payment.ts';
import { Language } from './reader/reading.ts';
import { caseOf, isOpen } from './refund-history.ts';
import { forksOf, isPaidByFork, postNews } from './refund-news.ts';
import type { RefundStatus } from './refund-status.ts';
import type { ShopTools } from './tools.ts';

const NAME = 'refund-watch';
/** How often a refund that has succeeded, and may yet fail, is asked about without an event. */
const LATE_ASKS = 5;

const fields = {
  runId: z.string(),
  /** The conversation, if one asked. */
  threadId: z.string().nullable().default(null),
  language: Language.default('en'),

  orderName: z.string().default(''),
  payment: Payment.nullable().default(null),
  /** How often the shop has been asked about a pending payment. Null once it is asked no more. */
  asks: z.int().nullable().default(null),
  lateAsks: z.int().default(0),
};
type State = StateOf<typeof fields>;
type Update = UpdateOf<typeof fields>;
type Watch = Pick<State, 'runId' | 'threadId' | 'language'>;

export async function startWatch(watch: Watch, ctx: Context): Promise<void> {
  try {
    await ctx.startRun({ agent: NAME, threadKey: watch.runId, input: watch });
  } catch (error) {
    // A config may leave this agent out.
    if (!(error instanceof HoldpointError && error.code === 'NOT_FOUND')) throw error;
  }
}

/** The conversation starts a watch, but a job has none, and that of a run which failed and was retried has ended. */
export async function ensureWatch(watch: Watch, ctx: Context): Promise<void> {
  if (!(await liveWatchOf(watch.runId, ctx))) await startWatch(watch, ctx);
}

async function liveWatchOf(runId: string, ctx: Context): Promise<RunSummary | undefined> {
  return (await ctx.listRuns({ agent: NAME, threadKey: runId, live: true }))[0];
}

/** Cancels a refund for its customer, who hears so in the reply and must not hear it again. Returns whether it stopped. */
export async function cancelUnwatched(runId: string, ctx: Context): Promise<boolean> {
  const watch = await liveWatchOf(runId, ctx);
  if (watch) await ctx.cancelRun(watch.id);
  const { stopped } = await ctx.cancelRun(runId);
  if (watch && !stopped) await ctx.startRun({ agent: NAME, threadKey: runId, input: watch.input });
  return stopped;
}

/** Staff may cancel a run in favour of a fork that they have yet to approve, so that is waited for. */
async function isReplaced(runId: string, ctx: Context): Promise<boolean> {
  const forks = await forksOf(runId, ctx);
  for (const fork of forks.filter(isOpen)) await ctx.waitForRun(fork.runId);
  return forks.length > 0 && isPaidByFork(runId, ctx);
}

export function refundWatchAgent(tools: ShopTools, { shop, repliesIn }: Settings): Agent {
  const { refundsMayFailForMs = 0 } = shop;

  function tell({ threadId, language, orderName }: State, status: RefundStatus, ctx: Context): Promise<void> {
    return postNews(threadId, repliesIn(language).refundStatus(orderName, status), ctx);
  }

  async function awaitEnd(state: State, ctx: Context): Promise<Update> {
    const run = await ctx.waitForRun(state.runId);
    const refund = caseOf(run);
    if (!refund) return {};
    const { stage, orderName, payment } = refund;
    // A run that succeeded has said all, and followed its payment as far as it can be.
    if (run.status === 'succeeded') return { orderName, payment, asks: null };
    if (payment && payment.status !== 'pending') await correctLedger(run.id, payment, ctx);
    if (stage !== run.output.told && (payment || !(await isReplaced(run.id, ctx))))
      await tell({ ...state, orderName }, refund, ctx);
    return { orderName, payment, asks: 0 };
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
    const payment = (await keepAsking({ ...state, payment: paid }, tools, ctx)) ?? paid;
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
    // A second watch of one run is queued on the first's thread, and finds here that the payment has been seen to.
    .addConditionalEdges(START, ({ payment }) => (payment ? END : 'await_end'), ['await_end', END]);
  for (const node of ['await_end', 'follow', 'await_failure'])
    graph.addConditionalEdges(node, next, ['follow', 'await_failure', END]);

  return defineAgent({
    name: NAME,
    description: 'Tells the customer of a refund that is cancelled, or that fails after it was paid.',
    graph: graph.compile(),
    tools: [tools.getRefund],
    requiresUser: true,
    input: ['runId', 'threadId', 'language'],
    output: ['runId', 'payment'],
    limits: { rounds: 2 * MOST_ASKS },
  });
}
