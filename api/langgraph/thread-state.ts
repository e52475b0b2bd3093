/** A thread at one of its checkpoints, as LangGraph's `ThreadState`. */
import type { Wait } from '../../engine/journal.ts';
import { listIn } from '../../graph/changes.ts';
import type { Message } from '../../graph/messages.ts';
import { checkedId, found } from '../../runtime/access/ownership.ts';
import { invalid } from '../../runtime/requests/refusal.ts';
import { readRun } from '../../runtime/runs/view.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { lastCheckpoint } from '../../runtime/threads/checkpoints.ts';
import { selectThreads, type ThreadRow } from '../../runtime/threads/thread-rows.ts';
import type { RouteContext } from '../route.ts';
import { checkpointRef, seqOf } from './checkpoint-ids.ts';
import { fromLangChain } from './messages.ts';
import { interruptId, type Interrupt, type Values, type Presenter } from './presenter.ts';

interface Task {
  id: string;
  name: string;
  error: string | null;
  interrupts: Interrupt[];
  checkpoint: null;
  state: null;
}

export async function readThreadRow(
  { runtime, caller }: Pick<RouteContext, 'runtime' | 'caller'>,
  id: string,
): Promise<ThreadRow> {
  const [row] = await selectThreads(runtime.db, caller, { ids: [checkedId(id, 'thread')], limit: 1 });
  return found(row, 'thread');
}

function taskOf({ id, node }: { id: string; node: string }): Task {
  return { id, name: node, error: null, interrupts: [], checkpoint: null, state: null };
}

/** The steps that have yet to get past the thread's last checkpoint, which is `seq`. */
export async function tasksOf(presenter: Presenter, { runId }: ThreadRow, seq: number): Promise<Task[]> {
  if (runId === null) return [];
  const run = await readRun(presenter.runtime, presenter.caller, runId);
  const steps = await presenter.runtime.db.step.findMany({
    where: { runId, checkpoint: seq, status: { notIn: ['succeeded', 'cancelled'] } },
    select: { id: true, node: true, status: true, waits: true },
    orderBy: { position: 'asc' },
  });
  const interrupts = presenter.interrupts(run);
  const error = presenter.error(run);
  return steps.map((step) => {
    const awaited = ((step.waits ?? []) as Wait[]).map(({ id = '' }) => interruptId(id));
    return {
      ...taskOf(step),
      error: error && step.status === 'failed' ? JSON.stringify(error) : null,
      interrupts: interrupts.filter(({ id }) => awaited.includes(id)),
    };
  });
}

/** `last` is the thread's last checkpoint. Both are 0 on a thread that has none. */
export async function stateAt(
  presenter: Presenter,
  thread: ThreadRow,
  { seq, last }: { seq: number; last: number },
): Promise<Values> {
  const { db } = presenter.runtime;
  // A thread's runs write their checkpoints one after another, so the first to have got this far wrote it.
  const run = await db.run.findFirst({
    where: { threadId: thread.id, checkpoint: { gte: seq } },
    select: { id: true, isPost: true, finishedAt: true },
    orderBy: { turn: 'asc' },
  });
  const steps = await db.step.findMany({
    where: { runId: { in: run ? [run.id] : [] }, checkpoint: { in: [seq - 1, seq] }, round: { gt: 0 } },
    select: { id: true, node: true, checkpoint: true, createdAt: true },
    orderBy: { position: 'asc' },
  });
  const readers = steps.filter(({ checkpoint }) => checkpoint === seq);
  const tasks = seq === last ? await tasksOf(presenter, thread, seq) : readers.map(taskOf);
  const source = run?.isPost ? 'update' : steps.length > readers.length ? 'loop' : 'input';
  return {
    values: await presenter.valuesAt(thread, thread.id, seq),
    next: tasks.map(({ name }) => name),
    tasks,
    interrupts: tasks.flatMap(({ interrupts }) => interrupts),
    checkpoint: seq > 0 ? checkpointRef(thread.id, seq) : null,
    parent_checkpoint: seq > 1 ? checkpointRef(thread.id, seq - 1) : null,
    metadata: seq > 0 ? { source, step: seq - 1, run_id: run?.isPost ? undefined : run?.id } : {},
    created_at: readers[0]?.createdAt ?? run?.finishedAt ?? null,
  };
}

/** A client may say which checkpoint it is writing on, but a thread has no branches. */
export async function requireLastCheckpoint(
  { db }: Runtime,
  threadId: string | undefined,
  named: { checkpoint?: { checkpoint_id?: string | undefined } | undefined; checkpoint_id?: string | undefined },
): Promise<void> {
  for (const id of [named.checkpoint?.checkpoint_id, named.checkpoint_id]) {
    if (id === undefined || (threadId && seqOf(threadId, id) === (await lastCheckpoint(db, threadId)))) continue;
    throw invalid(
      "checkpoint: must be the thread's last, since going back could repeat an effect. An admin can use POST /v1/runs/:id/fork.",
    );
  }
}

/** A client's values, with their messages as the agent stores them. */
export async function writtenValues(
  presenter: Presenter,
  { agent, threadId }: { agent: string; threadId: string | undefined },
  given: Values,
): Promise<Values> {
  const { db, agents, states } = presenter.runtime;
  const { messageFields = [] } = agents.all.find(({ name }) => name === agent)?.graph.schema ?? {};
  const fields = messageFields.filter((field) => field in given);
  if (fields.length === 0) return given;
  const state = threadId ? (await states.at(threadId, await lastCheckpoint(db, threadId))).state : {};
  const conversations = fields.map((field) => [
    field,
    fromLangChain(field, given[field], listIn(state[field]) as Message[], presenter.isEndUser),
  ]);
  return { ...given, ...Object.fromEntries(conversations) };
}
