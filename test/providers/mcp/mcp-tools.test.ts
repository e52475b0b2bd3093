import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterEach, describe, expect, test } from '@jest/globals';
import { defineAgent, mcpTools, toolLoop } from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';
import { EVERYTHING, startBank, STUBBORN } from './servers.ts';

const READ = { effect: 'read' } as const;
const opened: { close(): unknown }[] = [];
afterEach(async () => {
  for (const each of opened.splice(0).toReversed()) await each.close();
});

async function connect(options: Parameters<typeof mcpTools>[0]) {
  const tools = await mcpTools(options);
  opened.push(tools);
  const agent = defineAgent({ name: 'clerk', graph: toolLoop({ tools }) });
  /** Has a model make this call, and reply with what it was told. */
  function call(name: string, args: object = {}) {
    const model = scriptedModel(({ messages }) =>
      messages.length === 1 ? { calls: [{ name, args }] } : (messages.at(-1)?.content as string),
    );
    return Object.assign(testKit(agent, { model }).run({ message: 'Go.' }), { model });
  }
  return { tools, call };
}

async function bankWith(options: Parameters<typeof startBank>[0]) {
  const bank = await startBank(options);
  opened.push(bank);
  return bank;
}

describe('over stdio', () => {
  test("offers only the allowed tools, with the server's schemas, and checks arguments by them", async () => {
    const { call } = await connect({ ...EVERYTHING, tools: { 'get-sum': { ...READ, name: 'add' } } });
    const sum = call('add', { a: 2, b: 3 });
    expect((await sum).reply).toContain('is 5');
    expect(sum.model.requests[0]?.tools).toMatchObject([
      { name: 'add', parameters: { type: 'object', properties: { a: { type: 'number' } }, required: ['a', 'b'] } },
    ]);
    expect((await call('add', { a: 'two' })).reply).toContain('INVALID_ARGUMENTS');
    expect((await call('echo', { message: 'Hi' })).reply).toContain('UNKNOWN_TOOL');
  });

  test('returns structured results, and keeps an image in the record but from the model', async () => {
    const { call } = await connect({ ...EVERYTHING, tools: ['get-structured-content', 'get-tiny-image'] });
    const weather = await call('get-structured-content', { location: 'Chicago' });
    expect(weather.calls[0]?.result).toMatchObject({ temperature: expect.any(Number) });
    const image = await call('get-tiny-image');
    expect(image.reply).toContain('[image not shown]');
    expect(JSON.stringify(image.calls[0]?.result)).toContain('image/png');
  });

  test('times a read out, and asks a person about any other call that did', async () => {
    const [name, args] = ['trigger-long-running-operation', { duration: 1, steps: 1 }];
    const read = await connect({ ...EVERYTHING, tools: { [name]: { ...READ, timeoutMs: 100 } } });
    expect((await read.call(name, args)).reply).toContain('TIMEOUT');
    const undeclared = await connect({ ...EVERYTHING, tools: { [name]: { timeoutMs: 500 } } });
    expect((await undeclared.call(name, args)).waitingFor).toEqual(['effect']);
  });

  test('starts a server again after it has died', async () => {
    const { call } = await connect({ ...STUBBORN, tools: { pid: READ, crash: {} } });
    const before = (await call('pid')).reply;
    expect((await call('crash')).waitingFor).toEqual(['effect']);
    const after = (await call('pid')).reply;
    expect(after).toMatch(/^\d+$/);
    expect(after).not.toBe(before);
  });

  test.each([
    [{ ...EVERYTHING, tools: ['ehco'] }, 'has no tool "ehco". Did you mean "echo"?'],
    [{ ...EVERYTHING }, 'list the tools to allow'],
    [{ ...EVERYTHING, tools: { echo: { aproval: true } } }, 'aproval'],
    [{ command: './no-such-server', tools: [] }, 'ENOENT'],
  ])('names the cause when it cannot start (case %#)', async (options, cause) => {
    await expect(mcpTools(options as never)).rejects.toThrow(cause);
  });
});

describe.each([{ sessions: true }, { sessions: false }])('over HTTP, with %j', (kind) => {
  test('gates a call, sends it once with its key, and does not believe that it only reads', async () => {
    const bank = await bankWith(kind);
    const headers = { authorization: 'Bearer bank-key' };
    const { tools, call } = await connect({ url: bank.url, headers, tools: { 'bank.pay': { approval: true } } });
    const run = await call('bank_pay', { amount: 5 });
    expect(bank.payments).toEqual([]);
    expect((await run.approve()).reply).toBe('Paid 5.');
    expect(bank.payments).toEqual([{ amount: 5, key: expect.any(String) }]);
    expect([...bank.authorizations]).toEqual(['Bearer bank-key']);
    expect(tools[0]?.effect).toBe('at-most-once');
  });

  test.each([
    {},
    { effect: 'idempotent', retry: { attempts: 1 } } as const,
    { isRefusal: (message: string) => message.startsWith('No such account') },
    { isRefusal: (async () => false) as never },
  ])('asks a person about an effect that reports an error (case %#)', async (options) => {
    const { url } = await bankWith(kind);
    const { call } = await connect({ url, tools: { 'bank.pay': options } });
    expect((await call('bank_pay', { amount: 500 })).waitingFor).toEqual(['effect']);
  });

  test.each([READ, { isRefusal: (message: string) => message === 'Over the limit.' }])(
    'tells the model of the error of a read, and of one that the author calls a refusal (case %#)',
    async (options) => {
      const { url } = await bankWith(kind);
      const { call } = await connect({ url, tools: { 'bank.pay': options } });
      expect((await call('bank_pay', { amount: 500 })).reply).toMatch(/MCP_ERROR.*Over the limit/);
    },
  );

  test('takes a call that is turned away for a refusal, unless an earlier send may have arrived', async () => {
    const bank = await bankWith(kind);
    const { tools } = await connect({ url: bank.url, tools: { 'bank.pay': { effect: 'idempotent' } } });
    const send = (attempt: number) => tools[0]!.definition.run({ amount: 1 }, { attempt } as never);
    bank.forbid();
    await expect(send(1)).rejects.toMatchObject({ code: 'MCP_ERROR', transient: false });
    await expect(send(2)).rejects.toMatchObject({ code: 'MCP_ERROR', transient: true });
  });

  test('lets a gated tool say that it only reads', async () => {
    const { url } = await bankWith(kind);
    const { tools, call } = await connect({ url, tools: { 'bank.pay': { ...READ, approval: true } } });
    expect(tools[0]?.effect).toBeUndefined();
    expect((await (await call('bank_pay', { amount: 500 })).approve()).reply).toContain('MCP_ERROR');
  });

  test('goes on after a restart, and fails cleanly while the server is down', async () => {
    const bank = await bankWith(kind);
    const { call } = await connect({ url: bank.url, tools: ['bank.pay'] });
    bank.forgetSessions();
    expect((await call('bank_pay', { amount: 1 })).reply).toBe('Paid 1.');
    bank.close();
    expect((await call('bank_pay', { amount: 2 })).reply).toContain('TOOL_FAILED');
    expect(bank.payments).toHaveLength(1);
  });
});

describe('a program that uses MCP tools', () => {
  async function runProgram(server: object, tool: string, args: object = {}) {
    const program = `
      import { createJiti } from 'jiti';
      const { mcpTools } = await createJiti(process.cwd() + '/').import('./providers/mcp/mcp-tools.ts');
      const [server, name, args] = JSON.parse(process.argv[1]);
      const [tool] = await mcpTools({ ...server, tools: [name] });
      console.log(await tool.definition.run(args, {}));`;
    const argv = ['--input-type=module', '--eval', program, JSON.stringify([server, tool, args])];
    const env = { PATH: process.env.PATH, HOLDPOINT_ADMIN_KEY: 'made-up' };
    return (await promisify(execFile)(process.execPath, argv, { env })).stdout.trim();
  }

  // The child shares the program's stderr, so `runProgram` returns only when both have ended.
  test('ends by itself, and leaves no child behind', async () => {
    expect(await runProgram(STUBBORN, 'pid')).toMatch(/^\d+$/);
  });

  test('ends by itself after an HTTP session', async () => {
    const { url } = await bankWith({ sessions: true });
    expect(await runProgram({ url }, 'bank.pay', { amount: 1 })).toBe('Paid 1.');
  });

  test('gives the child the variables that it lists, and not its own secrets', async () => {
    const env = JSON.parse(await runProgram({ ...STUBBORN, env: { GIVEN: 'yes' } }, 'variables'));
    expect(env).toContain('GIVEN');
    expect(env).not.toContain('HOLDPOINT_ADMIN_KEY');
  });
});
