import { follow } from './follow.ts';
import { newKey, Transport, type ApiRequest, type ClientOptions } from './transport.ts';
import type * as Api from './types.ts';

interface Abortable {
  signal?: AbortSignal;
}

interface Waiting extends Abortable {
  /** Seconds, up to 120, to wait for the run to be neither queued nor running. */
  wait?: number;
}

export interface Client {
  runs: {
    /** However often it is repeated, it makes one run. Give an `idempotencyKey` to make that hold across your restarts. */
    submit(submission: Api.Submission, options?: Waiting & { idempotencyKey?: string }): Promise<Api.Run>;
    get(id: string, options?: Waiting): Promise<Api.Run>;
    list(filter?: Api.RunFilter, options?: Abortable): Promise<Api.Page<Api.ListedRun>>;
    steps(id: string, filter?: Api.StepFilter, options?: Abortable): Promise<Api.Page<Api.Step>>;
    /** Gives each step once, through any reconnections, and stops after `end`. */
    stream(id: string, options?: Abortable & { lastEventId?: string }): AsyncGenerator<Api.RunEvent, void>;
    resume(id: string, answer: Api.Answer, options?: Waiting): Promise<Api.Run>;
    cancel(id: string, options?: Waiting): Promise<Api.Run>;
    /** Also cancels the runs that it started, and so on from those. The run itself may have ended. */
    cancelTree(id: string, options?: Abortable): Promise<{ cancelled: number }>;
    retry(id: string, options?: Waiting): Promise<Api.Run>;
  };
  events: {
    /** However often it is repeated, it makes one event. Give an `idempotencyKey` to make that hold across your restarts. */
    send(event: Api.Event, options?: Abortable & { idempotencyKey?: string }): Promise<Api.EventReceipt>;
  };
  ledger: {
    list(filter?: Api.LedgerFilter, options?: Abortable): Promise<Api.Page<Api.Payment>>;
    days(filter?: Api.DayFilter, options?: Abortable): Promise<{ data: Api.DayTotal[] }>;
  };
  allowances: {
    list(options?: Abortable): Promise<Api.Page<Api.Allowance>>;
    suspend(tool: string, options?: Abortable): Promise<Api.Allowance>;
    resume(tool: string, options?: Abortable): Promise<Api.Allowance>;
  };
  threads: {
    get(id: string, options?: Abortable): Promise<Api.Thread>;
    /** Gives each message once, old and new, through any reconnections, until the signal fires. */
    stream(id: string, options?: Abortable & { lastEventId?: string }): AsyncGenerator<Api.ThreadEvent, void>;
  };
  tools: {
    /** However often it is repeated, it makes one call. Give an `idempotencyKey` to make that hold across your restarts. */
    call(
      name: string,
      call: Api.CallRequest,
      options?: Waiting & { idempotencyKey?: string },
    ): Promise<Api.RequestedCall>;
  };
  approvals: {
    list(filter?: Api.ApprovalFilter, options?: Abortable): Promise<Api.Page<Api.Approval>>;
    get(id: string, options?: Abortable): Promise<Api.Approval>;
    decide(id: string, decision: Api.Decision, options?: Abortable): Promise<Api.Approval>;
    /** Takes back your signature, while the approval is pending. */
    takeBack(id: string, options?: Abortable): Promise<Api.Approval>;
  };
}

export function createClient(options: ClientOptions): Client {
  return clientOver(new Transport(options));
}

export function clientOver(transport: Transport): Client {
  const get = <Result>(path: string, { wait, signal }: Waiting = {}, filter = {}): Promise<Result> =>
    transport.get(path, { ...filter, wait }, signal);
  const post = <Result>(path: string, { wait, signal }: Waiting = {}, more?: Partial<ApiRequest>): Promise<Result> =>
    transport.json({ method: 'POST', path, query: { wait }, signal, ...more });
  const postOnce = <Result>(
    path: string,
    body: object,
    options?: Waiting & { idempotencyKey?: string },
  ): Promise<Result> =>
    post(path, options, {
      body,
      headers: { 'idempotency-key': options?.idempotencyKey ?? newKey() },
      isRepeatable: true,
    });
  const run = (id: string): string => `/runs/${segment(id)}`;
  const approval = (id: string): string => `/approvals/${segment(id)}`;

  return {
    runs: {
      submit: (body, options) => postOnce('/runs', body, options),
      get: (id, options) => get(run(id), options),
      list({ metadata = {}, ...filter } = {}, options) {
        const labels = Object.entries(metadata).map(([name, value]) => [`metadata.${name}`, String(value)] as const);
        return get('/runs', options, { ...filter, ...Object.fromEntries(labels) });
      },
      steps: (id, filter, options) => get(`${run(id)}/steps`, options, filter),
      stream: (id, { signal, lastEventId } = {}) =>
        follow(transport, { method: 'GET', path: `${run(id)}/events`, signal }, lastEventId),
      resume: (id, body, options) => post(`${run(id)}/resume`, options, { body }),
      cancel: (id, options) => post(`${run(id)}/cancel`, options, { isRepeatable: true }),
      cancelTree: (id, options) => post(`${run(id)}/cancel-tree`, options, { isRepeatable: true }),
      retry: (id, options) => post(`${run(id)}/retry`, options),
    },
    events: {
      send: (body, options) => postOnce('/events', body, options),
    },
    ledger: {
      list: (filter, options) => get('/ledger', options, filter),
      days: (filter, options) => get('/ledger/days', options, filter),
    },
    allowances: {
      list: (options) => get('/allowances', options),
      suspend: (tool, options) => post(`/allowances/${segment(tool)}/suspend`, options, { isRepeatable: true }),
      resume: (tool, options) => post(`/allowances/${segment(tool)}/resume`, options),
    },
    threads: {
      get: (id, options) => get(`/threads/${segment(id)}`, options),
      stream: (id, { signal, lastEventId } = {}) =>
        follow(transport, { method: 'GET', path: `/threads/${segment(id)}/events`, signal }, lastEventId),
    },
    tools: {
      call: (name, body, options) => postOnce(`/tools/${segment(name)}/calls`, body, options),
    },
    approvals: {
      list: (filter, options) => get('/approvals', options, filter),
      get: (id, options) => get(approval(id), options),
      decide: (id, body, options) => post(`${approval(id)}/decisions`, options, { body }),
      takeBack: (id, { signal } = {}) =>
        transport.json({ method: 'DELETE', path: `${approval(id)}/decisions`, signal }),
    },
  };
}

/** An id that is empty or only dots would drop out of the path, which would then name another route. */
function segment(id: string): string {
  if (/^\.*$/.test(id)) throw new TypeError(`"${id}" is not an id.`);
  return encodeURIComponent(id);
}
