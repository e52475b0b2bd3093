/** Reads all that happened on a run's thread through the HTTP API, which serves the embedded database too. */
import type { AgentView, AuditView, Me } from '../../api/types.ts';
import { Transport, type ClientOptions } from '../../client/transport.ts';
import type { Approval, ListedRun, Page, Run, Step } from '../../client/types.ts';

export interface PastRun extends Run {
  steps: Step[];
  calls: Step['calls'];
  approvals: Approval[];
}

export interface History {
  /** The run that was asked for. */
  run: Run;
  /** The runs that were submitted to the thread, oldest first. */
  submitted: PastRun[];
  /** The runs that those started, at any depth, oldest first. */
  started: PastRun[];
  /** The server's agents, oldest version first. */
  agents: AgentView[];
  hasModel: boolean;
}

const byId = (one: { id: string }, other: { id: string }): number => (one.id < other.id ? -1 : 1);

export async function readHistory(server: ClientOptions, runId: string): Promise<History> {
  const transport = new Transport(server);
  const runAt = (id: string): Promise<Run> => transport.get(`/runs/${encodeURIComponent(id)}`);

  async function list<Item>(path: string, filter = {}, cursor?: string): Promise<Item[]> {
    const { data, nextCursor } = await transport.get<Page<Item>>(path, { ...filter, cursor });
    return nextCursor === null ? data : [...data, ...(await list<Item>(path, filter, nextCursor))];
  }

  const run = await runAt(runId);
  const onThread = (await list<ListedRun>('/runs', { threadId: run.threadId })).toSorted(byId);
  const [forking] = await list<AuditView>('/audit', { runId: onThread[0]?.id, action: 'run.forked' });
  if (forking) throw new Error('Its thread is a fork, which began in the middle of the graph. Use the original run.');

  const runs = new Map<string, PastRun>();
  const ids = new Set(onThread.map(({ id }) => id));
  for (const id of ids) {
    const past = await runAt(id);
    if (past.status === 'running') throw new Error(`Run ${id} is still working. Try again when it ends or waits.`);
    const steps = await list<Step>(`/runs/${id}/steps`);
    const approvals = await list<Approval>('/approvals', { runId: id });
    runs.set(id, { ...past, steps, calls: steps.flatMap(({ calls }) => calls), approvals });
    for (const child of await list<ListedRun>('/runs', { parentRunId: id })) ids.add(child.id);
  }
  const all = [...runs.values()].toSorted(byId);
  const wasStarted = ({ parentRunId }: Run): boolean => parentRunId !== null && runs.has(parentRunId);
  const agents = (await list<AgentView>('/agents')).toSorted((one, other) => one.version - other.version);
  const hasModel = (await transport.get<Me>('/me')).server.models.length > 0;
  return { run, submitted: all.filter((each) => !wasStarted(each)), started: all.filter(wasStarted), agents, hasModel };
}
