import { afterAll, beforeEach, describe, expect, test } from '@jest/globals';
import { Client as McpClient, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { jsonSchema } from 'ai';
import { adoptTool, defineConfig, defineTool, mcpTools, ToolError, z } from 'holdpoint';
import { createClient, type RequestedCall } from 'holdpoint/client';
import { EVERYTHING } from '../../providers/mcp/servers.ts';
import type { Client } from '../../support/client.ts';
import { endUser, JWT_SECRET, personWith } from '../../support/people.ts';
import { latch, times } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

let paid: number[];
let looks: number;
let hold: ReturnType<typeof latch> | undefined;
beforeEach(() => void ([paid, looks, hold] = [[], 0, undefined]));

const input = z.object({ amount: z.int(), currency: z.string().default('USD') });
const giveBack = defineTool({ name: 'give_back', description: '', input, effect: 'idempotent', run: () => 'back' });
const pay = defineTool({
  name: 'pay',
  description: 'Pay.',
  input,
  effect: 'at-most-once',
  money: (args) => args,
  approval: { editable: true },
  allowance: { each: { USD: 99 }, total: { USD: 10_000 }, perMs: 3_600_000 },
  undo: { tool: giveBack, args: (args) => args },
  async run({ amount }) {
    if (amount === 13) throw new ToolError('DECLINED', 'The bank said no.');
    paid.push(amount);
    await hold?.passed;
    return { receipt: amount };
  },
});
const note = defineTool({
  name: 'note',
  description: '',
  input: z.object({ text: z.string(), id: z.string().default(() => crypto.randomUUID()) }),
  effect: 'idempotent',
  run: ({ id }) => id,
});
const look = defineTool({ name: 'look', description: '', input: z.object({}), run: () => ({ looks: ++looks }) });
const tip = adoptTool(
  {
    inputSchema: jsonSchema({ type: 'object', properties: { amount: { type: 'integer', default: 3 } } }),
    execute: ({ amount = 3 }: { amount?: number }) => paid.push(amount),
  },
  { name: 'tip', effect: 'at-most-once' },
);
const remote = await mcpTools({ ...EVERYTHING, tools: { 'get-tiny-image': { effect: 'read' } } });

const config = defineConfig({ agents: [], tools: [pay, note, look, tip, ...remote] });
const stack = useStack({ config, env: { HOLDPOINT_JWT_SECRET: JWT_SECRET } });
const clients: McpClient[] = [];
afterAll(() => Promise.all([remote, ...clients].map((each) => each.close())));

type Asking = { by?: Client; tool?: string; headers?: object; userId?: string };
const ask = (args: object, { by = stack, tool = 'pay', headers = {}, ...body }: Asking = {}) =>
  by.post<RequestedCall>(`/v1/tools/${tool}/calls?wait=30`, { args, ...body }, headers);

describe('over REST', () => {
  test('a call waits for its approval, and is then in the ledger and the trail under its caller', async () => {
    const { tools, runs } = createClient(await personWith(stack, 'client', 'robot'));
    const { id, status } = await tools.call('pay', { args: { amount: 500 }, userId: 'ann' }, { wait: 30 });
    expect([status, paid]).toEqual(['waiting', []]);
    await stack.decide((await stack.pendingApproval(id)).id, 'approve');
    expect(await runs.get(id, { wait: 30 })).toMatchObject({ userId: 'ann', output: { result: { receipt: 500 } } });
    expect(await stack.list(`/v1/ledger?runId=${id}`)).toMatchObject([{ amount: 500, status: 'paid' }]);
    expect((await stack.audit(id))[0]).toMatchObject({ action: 'run.submitted', actor: 'person:robot' });
  });

  test('twenty requests for one call, however its arguments are spelt, open one approval', async () => {
    const spellings = [{ amount: 501 }, { currency: 'USD', amount: 501 }];
    const runs = await times(20, (n) => ask(spellings[n % 2]!));
    expect(new Set(runs.map(({ id }) => id)).size).toBe(1);
    expect(runs.filter(({ isRepeat }) => !isRepeat)).toHaveLength(1);
    expect(await stack.approvals(runs[0]!.id)).toHaveLength(1);
  });

  test('a call that was just done is answered from its record, for an hour', async () => {
    const first = await ask({ amount: 5 });
    expect(await ask({ amount: 5 })).toMatchObject({
      id: first.id,
      isRepeat: true,
      output: { result: { receipt: 5 } },
    });
    await stack.runtime.db.run.update({
      where: { id: first.id },
      data: { finishedAt: new Date(Date.now() - 3_601_000) },
    });
    expect(await ask({ amount: 5 })).toMatchObject({ isRepeat: false, status: 'succeeded' });
    expect(paid).toEqual([5, 5]);
  });

  test('a default that is new each time does not make a repeat a new call', async () => {
    const runs = await times(2, () => ask({ text: 'Hi' }, { tool: 'note' }));
    expect(runs[1]!.id).toBe(runs[0]!.id);
  });

  test("spelling out a JSON Schema's default does not make a repeat a new call", async () => {
    for (const args of [{}, { amount: 3 }, { amount: 4 }]) await ask(args, { tool: 'tip' });
    expect(paid).toEqual([3, 4]);
  });

  test('another user, tenant or key makes another call, and the same key does not', async () => {
    const foreigner = await personWith(stack, 'client', 'robot', 'other');
    const keyed = (key: string) => ({ headers: { 'idempotency-key': key } });
    for (const options of [{}, { userId: 'bob' }, { by: foreigner }, keyed('a'), keyed('b'), keyed('a')])
      await ask({ amount: 6 }, options);
    expect(paid).toHaveLength(5);
    await expect(ask({ amount: 7 }, keyed('a'))).rejects.toThrow('IDEMPOTENCY_KEY_REUSED');
  });

  test('a read is made each time, and a refused call may be asked for again', async () => {
    await times(2, () => ask({}, { tool: 'look' }));
    const refused = [await ask({ amount: 13 }), await ask({ amount: 13 })];
    expect(looks).toBe(2);
    expect(refused).toMatchObject([0, 1].map(() => ({ isRepeat: false, error: { code: 'DECLINED' } })));
  });

  test('refuses what is not valid or not offered before any run is made', async () => {
    const before = await stack.runtime.db.run.count();
    const answers = [
      await stack.send('POST', '/v1/tools/pay/calls', { args: { amount: '5' } }),
      await stack.send('POST', '/v1/tools/get-tiny-imgae/calls', {}),
      await stack.send('POST', '/v1/tools/give_back/calls', { args: { amount: 5 } }),
      await stack.send('POST', '/v1/runs', { agent: 'gate.call', input: { tool: 'give_back', args: { amount: 5 } } }),
      await stack.send('POST', '/v1/schedules', { cron: '* * * * *', run: { agent: 'gate.call' } }),
    ];
    expect(answers.map(({ status }) => status)).toEqual([400, 404, 404, 403, 403]);
    expect(answers[0]!.body).toMatchObject({ code: 'INVALID_ARGUMENTS', detail: expect.stringContaining('amount') });
    expect(answers[1]!.body.detail).toContain('Did you mean "get-tiny-image"?');
    expect(await stack.runtime.db.run.count()).toBe(before);
  });

  test('a config is refused if it is empty, or has a tool that MCP could not offer', () => {
    const tool = (name: string, schema: z.ZodType) => defineTool({ name, description: '', input: schema, run() {} });
    expect(() => defineConfig({ agents: [] })).toThrow('no agents and no tools');
    expect(() => defineConfig({ agents: [], tools: [tool('check_call', z.object({}))] })).toThrow('Rename yours');
    expect(() => defineConfig({ agents: [], tools: [tool('text', z.string())] })).toThrow('must be a z.object()');
  });
});

describe.each(['legacy', 'auto'] as const)('over MCP, with version negotiation "%s"', (mode) => {
  async function connect({ key }: { key: string } = stack, userId: string = mode) {
    const client = new McpClient({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
    const requestInit = { headers: { authorization: `Bearer ${key}` } };
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${stack.url}/mcp?userId=${userId}`), { requestInit }),
    );
    clients.push(client);
    async function call(name: string, args: Record<string, unknown> = {}, _meta?: Record<string, unknown>) {
      const { content, structuredContent, isError } = await client.callTool({ name, arguments: args, _meta });
      const text = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
      return { content, text, isError, data: structuredContent as { runId: string; status: string } };
    }
    return { client, call };
  }

  test('lists the tools of the config with check_call, and passes a plain result on as it is', async () => {
    const { client, call } = await connect();
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(['pay', 'note', 'look', 'tip', 'get-tiny-image', 'check_call']);
    expect(tools[0]).toMatchObject({ inputSchema: { required: ['amount'] }, annotations: { readOnlyHint: false } });
    expect(await call('look')).toMatchObject({ text: '{"looks":1}', data: { looks: 1 } });
    expect((await call('get-tiny-image')).content).toContainEqual(expect.objectContaining({ type: 'image' }));
  });

  test('says that a call is pending, that it is the same one, how it ended, and that it is not done again', async () => {
    const { call } = await connect(await personWith(stack, 'client'));
    const first = await call('pay', { amount: 700 });
    const { runId } = first.data;
    expect(first).toMatchObject({ isError: undefined, data: { status: 'pending' } });
    expect(first.text).toContain(`check_call later with {"runId":"${runId}"}`);
    expect((await call('pay', { amount: 700 })).data).toMatchObject({ status: 'pending', runId, isRepeat: true });
    expect((await call('check_call', { runId })).data.status).toBe('pending');

    await stack.decide((await stack.pendingApproval(runId)).id, 'approve', { args: { amount: 600 } });
    const checked = await call('check_call', { runId });
    expect(checked.data).toMatchObject({ status: 'succeeded', result: { receipt: 600 }, editedArgs: { amount: 600 } });
    expect(checked.text).toContain('An approver changed the arguments');
    expect((await call('pay', { amount: 700 })).text).toContain('so it was not done again');
    expect(paid).toEqual([600]);
  });

  test('makes the same call again only under a key of its own', async () => {
    const { call } = await connect();
    for (const key of ['a', 'a', 'b'])
      expect((await call('pay', { amount: 8 }, { 'holdpoint/idempotencyKey': key })).data).toEqual({ receipt: 8 });
    expect(paid).toEqual([8, 8]);
  });

  test('tells a rejection, a cancel and an undo apart', async () => {
    const { call } = await connect();
    const [rejected, cancelled] = await times(2, async (n) => (await call('pay', { amount: 800 + n })).data.runId);
    await stack.decide((await stack.pendingApproval(rejected!)).id, 'reject', { comment: 'Not ours.' });
    await stack.post(`/v1/runs/${cancelled}/cancel`);
    expect(await call('check_call', { runId: rejected })).toMatchObject({
      isError: true,
      text: expect.stringContaining('Not ours.'),
    });
    expect((await call('check_call', { runId: cancelled })).text).toMatch(/^CANCELLED: .*not carried out/);

    hold = latch();
    const paying = call('pay', { amount: 9 });
    await until(() => paid.length === 1);
    const [run] = await stack.list<RequestedCall>(`/v1/runs?userId=${mode}`);
    await stack.post(`/v1/runs/${run!.id}/cancel`);
    hold.open();
    expect((await paying).text).toBe('UNDONE: The call was carried out, and then undone.');
  });

  test("answers bad calls with their cause, and shows nobody another's call", async () => {
    const { call } = await connect();
    expect(await call('pay', { amount: 'ten' })).toMatchObject({ isError: true, data: { code: 'INVALID_ARGUMENTS' } });
    await expect(call('give_back', { amount: 1 })).rejects.toMatchObject({ code: -32_602 });
    const { runId } = (await call('pay', { amount: 900 })).data;
    const others = [await connect(await personWith(stack, 'client', 'robot', 'other')), await connect(stack, 'eve')];
    for (const other of others) expect((await other.call('check_call', { runId })).text).toMatch(/^NOT_FOUND/);
  });
});

test('MCP is closed to strangers, end users and roles that may not submit', async () => {
  const callers = [{ ...stack, key: 'none' }, await endUser(stack, 'ann'), await personWith(stack, 'approver')];
  const statuses = callers.map(async ({ key }) => {
    const body = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
    return (await stack.send('POST', '/mcp', body, { authorization: `Bearer ${key}` })).status;
  });
  expect(await Promise.all(statuses)).toEqual([401, 403, 403]);
  expect((await stack.send('GET', '/mcp')).status).toBe(405);
});
