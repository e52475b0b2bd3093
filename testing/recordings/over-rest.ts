import type { Wait } from '../../engine/journal.ts';
import type { Failure } from '../../graph/errors.ts';
import type { RunStatus } from '../../sdk/runs.ts';
import type { Converse } from './serve-recordings.ts';

export interface RestTarget {
  url: string;
  /** Must be allowed to submit runs and to approve them. */
  key: string;
  agent: string;
}

interface Run {
  id: string;
  status: RunStatus;
  waitingFor: Wait[];
  reply: string | null;
  error: Failure | null;
}

/** The longest that the API waits. With a recorded model and tools, a run that is still working by then is stuck. */
const WAIT = 'wait=120';

/** Talks to an agent through the HTTP API, as a customer's app and an approver would. */
export function overRest({ url, key, agent }: RestTarget): Converse {
  async function request(path: string, body?: object): Promise<Run> {
    const response = await fetch(new URL(path, url), {
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return (await response.json()) as Run;
  }

  return async (userId, messages) => {
    let run = await request(`/v1/runs?${WAIT}`, { agent, userId, threadKey: 'replay', input: { messages } });
    while (run.status === 'waiting') {
      const approval = run.waitingFor.find(({ kind }) => kind === 'approval');
      if (!approval) break;
      await request(`/v1/approvals/${approval.id}/decisions`, { decision: 'approve' });
      run = await request(`/v1/runs/${run.id}?${WAIT}`);
    }
    if (run.status === 'succeeded') return run.reply;
    const why = run.error ? `${run.error.code}: ${run.error.message}` : JSON.stringify(run.waitingFor);
    throw new Error(`Run ${run.id} is ${run.status}. ${why}`);
  };
}
