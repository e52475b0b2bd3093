/** Holdpoint as users meet it: the built command, with default settings, over REST with a key. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { RunView, Submission } from '../api/types.ts';
import { packagePath } from '../runtime/package.ts';
import { startHoldpoint, type HoldpointProcess } from '../test/support/holdpoint-process.ts';
import type { Engine } from './job.ts';
import type { Database, Servers } from './servers.ts';

export interface Caller extends Engine {
  submit(submission: Submission): Promise<RunView>;
  /** Resolves once the run is at rest. */
  ask(submission: Submission): Promise<RunView>;
  rest(id: string): Promise<RunView>;
}

export async function launch(
  servers: Servers,
  { env }: Database,
  part: 'start' | 'api' | 'worker',
  settings: Record<string, string> = {},
): Promise<HoldpointProcess & { pid: number }> {
  const HOLDPOINT_CONFIG = packagePath('bench/holdpoint.config.ts');
  // So that a profiler can be preloaded.
  const { NODE_OPTIONS } = process.env;
  const started = await startHoldpoint(part, { ...env, HOLDPOINT_CONFIG, NODE_OPTIONS, ...settings });
  servers.onClose(() => started.kill('SIGTERM'));
  return { ...started, pid: started.child.pid ?? NaN };
}

export async function newCaller({ url, post }: HoldpointProcess, tenant = 'default'): Promise<Caller> {
  const { key } = await post<{ key: string }>('/v1/keys', { name: 'bench', role: 'client', tenant });
  // Not fetch, which would take several times the CPU from a machine that the servers share.
  // An idle connection is dropped here first. The server could drop it just as it is used again.
  const agent = new Agent({ keepAlive: true, timeout: 30_000 });

  async function send(path: string, body?: Submission): Promise<RunView> {
    // Every submission has an idempotency key, as those of `holdpoint/client` do.
    const headers = { authorization: `Bearer ${key}`, 'idempotency-key': randomUUID() };
    const sent = request(url + path, { agent, headers, method: body ? 'POST' : 'GET' }).end(
      body && JSON.stringify(body),
    );
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    const run = (await json(response)) as RunView;
    if (run.error !== null) throw new Error(`${path} answered ${response.statusCode}: ${JSON.stringify(run)}`);
    return run;
  }
  const ask: Caller['ask'] = (submission) => send('/v1/runs?wait=120', submission);
  const rest: Caller['rest'] = (id) => send(`/v1/runs/${id}?wait=120`);
  return {
    ask,
    rest,
    submit: (submission) => send('/v1/runs', submission),
    async run({ areCalls, ...input }) {
      const { id, status } = await ask({ agent: areCalls ? 'calls' : 'append', input });
      if (status !== 'succeeded') throw new Error(`Run ${id} is ${status}.`);
      return id;
    },
    read: async (id) => (await rest(id)).output.log as string[],
  };
}
