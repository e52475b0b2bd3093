import type { ApprovalView, AuditView, Page, RunView, StepView, Submission, ThreadView } from '../../api/types.ts';
import { until } from './until.ts';

export const ADMIN_KEY = 'test-admin-key';

export interface Answer<Body> {
  status: number;
  headers: Headers;
  body: Body;
}

/** Loose, so that a test can read any field of an answer that it does not expect to be valid. */
type Loose = Record<string, never> & { id: string; code: string; detail: string };

export type Client = ReturnType<typeof clientOf>;

/** Talks to a Holdpoint over HTTP. `send` returns whatever came; the rest throw unless it is a 2xx. */
export function clientOf(url: string, credential: string | { cookie: string; origin: string } = ADMIN_KEY) {
  const key = typeof credential === 'string' ? credential : '';
  const proof = typeof credential === 'string' ? { authorization: `Bearer ${key}` } : credential;
  async function send<Body = Loose>(method: string, path: string, body?: unknown, headers = {}): Promise<Answer<Body>> {
    const response = await fetch(url + path, {
      method,
      headers: { ...proof, 'content-type': 'application/json', ...headers },
      body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
    });
    // A thread's stream never ends.
    const isEndless = response.ok && /^\/v1\/threads\/.*\/events/.test(path);
    const text = isEndless ? await response.body!.cancel().then(() => '') : await response.text();
    const isJson = /[/+]json(;|$)/.test(response.headers.get('content-type') ?? '');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  async function ok<Body>(method: string, path: string, body?: unknown, headers = {}) {
    const answer = await send<Body>(method, path, body, headers);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
    return answer.body;
  }

  const get = <Body = Loose>(path: string) => ok<Body>('GET', path);
  const post = <Body = Loose>(path: string, body: unknown = {}, headers = {}) => ok<Body>('POST', path, body, headers);

  /** Every page of a list. */
  async function list<Item>(path: string) {
    const items: Item[] = [];
    for (let cursor: string | null = ''; cursor !== null;) {
      const query: string = `${path.includes('?') ? '&' : '?'}limit=200${cursor && `&cursor=${cursor}`}`;
      const page = await get<Page<Item>>(path + query);
      items.push(...page.data);
      cursor = page.nextCursor;
    }
    return items;
  }

  const read = (id: string) => get<RunView>(`/v1/runs/${id}`);

  return {
    url,
    key,
    send,
    get,
    post,
    list,
    read,
    /** Returns at once. */
    submit: (submission: Submission, headers = {}) => post<RunView>('/v1/runs', submission, headers),
    /** Submits, and returns when the run has ended or waits for a person or a timer. */
    run: (submission: Submission, headers = {}) => post<RunView>('/v1/runs?wait=30', submission, headers),
    /** Returns when the run has ended or waits for a person or a timer. */
    rest: (id: string) => get<RunView>(`/v1/runs/${id}?wait=30`),
    ended: (id: string, timeoutMs?: number) =>
      until(() => read(id).then((run) => run.finishedAt !== null && run), `run ${id} to end`, timeoutMs),
    steps: (runId: string) => list<StepView>(`/v1/runs/${runId}/steps`),
    thread: (id: string) => get<ThreadView>(`/v1/threads/${id}`),
    audit: (runId: string) => list<AuditView>(`/v1/audit?runId=${runId}`),
    approvals: (runId: string) => list<ApprovalView>(`/v1/approvals?runId=${runId}`),
    /** Waits for the run to ask for an approval. */
    pendingApproval: (runId: string) =>
      until(
        async () => (await list<ApprovalView>(`/v1/approvals?runId=${runId}&status=pending`)).at(-1),
        `an approval for run ${runId}`,
      ),
    decide: (approvalId: string, decision: 'approve' | 'reject', more = {}) =>
      post<ApprovalView>(`/v1/approvals/${approvalId}/decisions`, { decision, ...more }),
  };
}
