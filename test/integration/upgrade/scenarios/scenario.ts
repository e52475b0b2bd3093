// Scenarios also run outside Jest, in make-fixtures.ts, so they assert with Node's own module.
import type { ApprovalView, RunView } from '../../../../api/types.ts';
import { type Client, clientOf } from '../../../support/client.ts';
import { until } from '../../../support/until.ts';
import type { Outside } from '../outside.ts';

export interface Site extends Outside {
  /** An admin. */
  api: Client;
}

export interface ReleasedSite extends Site {
  /** Has the answers to these GET requests stored, for the new code to give again. They must not change by themselves. */
  keep(...paths: string[]): void;
  /** Stops the released code, and starts it with these further settings. `api` is then another. */
  restart(env: Record<string, string>): Promise<void>;
}

export interface Scenario<Notes = unknown> {
  /** Fixtures hold a scenario's notes under its name. */
  name: string;
  /** Runs on the released code, and returns what `after` must know, as JSON. */
  before(site: ReleasedSite): Promise<Notes>;
  /** Runs on this code, an hour later. */
  after(site: Site, notes: Notes): Promise<void>;
}

export function scenario<Notes>(name: string, steps: Omit<Scenario<Notes>, 'name'>): Scenario {
  return { name, ...steps };
}

type WaitKind = RunView['waitingFor'][number]['kind'];

export function waiting({ api }: Site, id: string, kind: WaitKind): Promise<RunView> {
  const probe = async (): Promise<RunView | false> => {
    const run = await api.read(id);
    if (run.finishedAt) throw new Error(`The run did not wait for ${kind}: ${JSON.stringify(run)}`);
    return run.waitingFor.some((wait) => wait.kind === kind) && run;
  };
  return until(probe, `run ${id} to wait for ${kind}`);
}

/** Submits a payment to an agent of `config.ts`, and returns once the run waits in this way. */
export async function pause(
  site: Site,
  agent: string,
  kind: WaitKind,
  account: string,
  amount: number = 100,
): Promise<RunView> {
  const { id } = await site.api.submit({ agent, input: { account, amount } });
  return waiting(site, id, kind);
}

export async function succeeded({ api }: Site, id: string): Promise<RunView> {
  const run = await api.ended(id).catch(() => api.read(id));
  if (run.status !== 'succeeded') throw new Error(`The run did not succeed: ${JSON.stringify(run)}`);
  return run;
}

export async function logOf(site: Site, id: string): Promise<unknown> {
  return (await succeeded(site, id)).output.log;
}

/** Answers the run's question, and returns what it asked. */
export async function answer(site: Site, id: string, value: unknown): Promise<unknown> {
  const [question] = (await waiting(site, id, 'input')).interrupts;
  await site.api.post(`/v1/runs/${id}/resume?wait=30`, { interruptId: question?.id, value });
  return question?.value;
}

export async function approve({ api }: Site, id: string, more: object = {}): Promise<ApprovalView> {
  return api.decide((await api.pendingApproval(id)).id, 'approve', more);
}

/** The site as the holder of another key sees it. */
export function withKey(site: Site, key: string): Site {
  return { ...site, api: clientOf(site.api.url, key) };
}

export async function newApprover({ api }: Site, name: string): Promise<string> {
  return (await api.post<{ key: string }>('/v1/keys', { name, role: 'approver' })).key;
}

export function keepRun(site: ReleasedSite, { id, threadId }: RunView): void {
  site.keep(`/v1/runs/${id}`, `/v1/runs/${id}/steps`, `/v1/approvals?runId=${id}`, `/v1/threads/${threadId}`);
}

/** The id of the run's one call that has yet to be sent. The released code would give it as the idempotency key. */
export async function unsentKey(site: Site, id: string): Promise<string> {
  await waiting(site, id, 'approval');
  const unsent = (await site.api.steps(id)).flatMap(({ calls }) => calls).filter(({ status }) => status === 'pending');
  if (unsent.length !== 1) throw new Error(`Run ${id} has ${unsent.length} unsent calls.`);
  return unsent[0]!.id;
}
