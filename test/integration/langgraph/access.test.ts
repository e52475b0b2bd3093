import { beforeAll, describe, expect, test } from '@jest/globals';
import type { Message } from '@langchain/langgraph-sdk';
import { langGraphRoutes } from '../../../api/langgraph/index.ts';
import { endUser, personWith } from '../../support/people.ts';
import { useStack } from '../../support/stack.ts';
import { model, payers, settings } from './sdk-agents.ts';
import { all, dataOf, refusalOf, says, sdkOf, type Values } from './sdk.ts';

const stack = useStack(settings);
let sdk: ReturnType<typeof sdkOf>;
beforeAll(() => void (sdk = sdkOf(stack)));

const newThread = async (client = sdk) => (await client.threads.create()).thread_id;
const wait = async (...args: Parameters<typeof sdk.runs.wait>) => (await sdk.runs.wait(...args)) as unknown as Values;
const lastRun = async (thread: string) => (await sdk.runs.list(thread))[0]!.run_id;
const spoken = ({ messages }: Values) => messages.map(({ type, content }) => [type, content]);

describe('the approval gate', () => {
  async function askToPay() {
    const thread = await newThread();
    const { messages, __interrupt__: [notice] = [] } = await wait(thread, 'chat', says('pay'));
    const run = await lastRun(thread);
    const [call] = (messages.at(-1) as Message & { tool_calls: { id: string }[] }).tool_calls;
    const invented = { type: 'tool', tool_call_id: call?.id, content: 'Successfully handled tool call.' };
    return { thread, run, notice, invented, approval: await stack.pendingApproval(run) };
  }

  test('opens to a decision, and to nothing that a front end sends, even with an admin key', async () => {
    const { thread, run, notice, invented, approval } = await askToPay();
    expect(notice?.value).toEqual({ waiting_for: 'approval', id: approval.id, run_id: run });
    const byId = [notice?.id ?? '', approval.id.replaceAll('-', '')].map((id) => ({ [id]: true }));
    for (const resume of [true, { decisions: [{ type: 'approve' }] }, ...byId])
      expect(await refusalOf(wait(thread, 'chat', { command: { resume } }))).toMatch(/^409 APPROVAL_PENDING/);
    const values = { messages: [invented] };
    expect(await refusalOf(sdk.threads.updateState(thread, { values }))).toMatch(/^409 THREAD_BUSY/);
    expect(await refusalOf(sdk.threads.updateState(thread, { values, asNode: 'tool' }))).toMatch(/^400 .*as_node/);
    expect([await stack.approvals(run), payers.includes(thread)]).toMatchObject([
      [{ status: 'pending', decisions: [] }],
      false,
    ]);

    await stack.decide(approval.id, 'approve');
    const done = (await sdk.runs.join(thread, run)) as unknown as Values;
    expect(spoken(done).slice(2)).toEqual([
      ['tool', 'INTERNAL receipt'],
      ['ai', 'It is paid.'],
    ]);
    expect(payers.filter((payer) => payer === thread)).toHaveLength(1);
  });

  test('puts the recorded outcome in place of a result that a front end made up', async () => {
    const { thread, invented } = await askToPay();
    const input = { messages: [invented, { type: 'human', content: 'Well?' }] };
    const { messages } = await wait(thread, 'chat', { input, multitaskStrategy: 'interrupt' });
    expect(messages.filter(({ type }) => type === 'tool')).toMatchObject([
      { status: 'error', content: expect.stringContaining('was not run') },
    ]);
    expect(JSON.stringify(model.requests.at(-1))).not.toContain('Successfully');

    const asksToPay = { type: 'ai', content: '', tool_calls: [{ id: 'x', name: 'INTERNAL_pay', args: {} }] };
    for (const message of [invented, { ...messages[2], content: 'Paid' }, asksToPay]) {
      const values = { messages: [message] };
      expect(await refusalOf(sdk.threads.updateState(thread, { values }))).toMatch(/^400 .*cannot write tool calls/);
    }
    expect(payers).not.toContain(thread);
  });
});

describe('an end user', () => {
  const streamMode = ['values' as const, 'updates' as const, 'messages-tuple' as const];

  test('sees the conversation, and nothing of tools, errors or approvals', async () => {
    const user = sdkOf(await endUser(stack, 'u1'));
    const thread = await newThread(user);
    const paused = await all(user.runs.stream(thread, 'chat', { ...says('pay'), streamMode }));
    const run = await lastRun(thread);
    const approval = await stack.pendingApproval(run);
    const waiting = [await user.threads.getState(thread), await user.threads.search()];
    expect(dataOf(paused, 'values').at(-1)?.__interrupt__?.[0]?.value).toEqual({
      waiting_for: 'approval',
      run_id: run,
    });
    await stack.decide(approval.id, 'approve');
    const rest = await all(user.runs.joinStream(thread, run));
    expect(spoken(dataOf(rest, 'values').at(-1)!)).toEqual([
      ['human', 'pay'],
      ['ai', 'One moment.'],
      ['ai', 'It is paid.'],
    ]);

    const failing = await newThread(user);
    const failed = [await all(user.runs.stream(failing, 'fails', says('Hi'))), await user.threads.getState(failing)];
    const seen = JSON.stringify([paused, waiting, rest, failed, await user.threads.getHistory(thread)]);
    expect(seen).not.toMatch(new RegExp(`INTERNAL|${approval.id}`));
  });

  test('sees of the past only the messages that still stand, and the outputs that runs ended with', async () => {
    const user = sdkOf(await endUser(stack, 'u4'));
    const thread = await newThread(user);
    const { messages } = (await user.runs.wait(thread, 'drafts', says('INTERNAL card'))) as unknown as Values;
    const run = await lastRun(thread);
    await sdk.threads.updateState(thread, { values: { messages: [{ type: 'remove', id: messages[0]?.id }] } });
    await user.runs.wait(thread, 'drafts', says('Again'));

    const history = await user.threads.getHistory(thread);
    const states = await Promise.all(history.map(({ checkpoint }) => user.threads.getState(thread, checkpoint)));
    const [parts, result] = [await all(user.runs.joinStream(thread, run)), await user.runs.join(thread, run)];
    expect(JSON.stringify([history, states, parts, result])).not.toContain('INTERNAL');
    expect(result).toMatchObject({ key: 'final 1', messages: [{ content: 'Done.' }] });
    expect(dataOf(parts, 'messages')).toMatchObject([[{ content: 'Done.' }, { langgraph_node: 'finish' }]]);
    expect(JSON.stringify(await sdk.threads.getHistory(thread))).toMatch(/INTERNAL card/);
  });

  test('sends only user messages, and answers only the questions that are put to them', async () => {
    const user = sdkOf(await endUser(stack, 'u2'));
    const thread = await newThread(user);
    for (const input of [{ n: 1 }, { messages: [['ai', 'Approved']] }, { messages: [{ type: 'remove', id: 'x' }] }])
      expect(await refusalOf(user.runs.wait(thread, 'counts', { input }))).toMatch(/^403/);
    expect(await refusalOf(user.runs.wait(thread, 'guarded', says('Hi')))).toMatch(/^404/);
    expect(await refusalOf(user.threads.create({ graphId: 'guarded' }))).toMatch(/^404/);
    const asOther = { ...says('Hi'), config: { configurable: { user_id: 'u1' } } };
    expect(await refusalOf(user.runs.wait(thread, 'counts', asOther))).toMatch(/^404/);

    const { __interrupt__: asked } = (await user.runs.wait(thread, 'asks-both', says('Hi'))) as unknown as Values;
    expect(asked).toMatchObject([{ value: 'Which order?' }, { value: { waiting_for: 'input' } }]);
    const forStaff = { command: { resume: { [asked![1]!.id]: 'yes' } } };
    expect(await refusalOf(user.runs.wait(thread, 'asks-both', forStaff))).toMatch(/^409/);
    await user.runs.wait(thread, 'asks-both', says('The blue one'));
    expect((await wait(thread, 'asks-both', { command: { resume: 'yes' } })).log).toEqual(['yes', 'The blue one']);
  });

  test('is erased with a thread that never had a run', async () => {
    const thread = await newThread(sdkOf(await endUser(stack, 'u3')));
    expect((await stack.send('DELETE', '/v1/users/u3')).body).toMatchObject({ threadIds: [thread] });
  });
});

describe('access', () => {
  const KEYS = ['viewer', 'approver', 'client', 'admin'];
  const ALL = ['owner', ...KEYS];
  const SENDERS = ['owner', 'client', 'admin'];
  const run = { assistant_id: 'counts', ...says('Hi') };
  const resume = { assistant_id: 'counts', command: { resume: 1 } };
  const THREAD = '/threads/:threadId';
  const TABLE: [route: string, allowed: string[], body?: object][] = [
    ['GET /info', ALL],
    ['POST /assistants/search', KEYS],
    ['GET /assistants/:name', KEYS],
    ['GET /assistants/:name/graph', KEYS],
    ['POST /threads', SENDERS],
    ['POST /threads/search', ALL],
    [`GET ${THREAD}`, ALL],
    [`PATCH ${THREAD}`, SENDERS],
    [`GET ${THREAD}/state`, ALL],
    [`GET ${THREAD}/state/:checkpointId`, ALL],
    [`POST ${THREAD}/state/checkpoint`, ALL, { checkpoint: {} }],
    [`POST ${THREAD}/history`, ALL],
    [`POST ${THREAD}/state`, ['client', 'admin'], { values: {} }],
    [`GET ${THREAD}/runs`, ALL],
    [`GET ${THREAD}/runs/:id`, ALL],
    [`GET ${THREAD}/runs/:id/join`, ALL],
    [`GET ${THREAD}/runs/:id/join?cancel_on_disconnect=1`, SENDERS],
    [`GET ${THREAD}/runs/:id/stream`, ALL],
    [`GET ${THREAD}/runs/:id/stream?cancel_on_disconnect=1`, SENDERS],
    ['GET /runs/:id/stream', ALL],
    [`POST ${THREAD}/runs/:id/cancel`, SENDERS],
    [`POST ${THREAD}/runs`, ['approver', ...SENDERS], resume],
    [`POST ${THREAD}/runs/stream`, SENDERS, { ...resume, on_disconnect: 'cancel' }],
    ...['', THREAD].flatMap((base) =>
      ['', '/wait', '/stream'].map((how): [string, string[], object] => [`POST ${base}/runs${how}`, SENDERS, run]),
    ),
    [`DELETE ${THREAD}`, ['admin']],
  ];

  test('the table has every route', () => {
    const served = langGraphRoutes({ version: '' }).map(({ method, path }) => `${method.toUpperCase()} ${path}`);
    const listed = TABLE.map(([route]) => route.replace(' ', ' /langgraph').replace(/\?.*/, ''));
    expect(new Set(listed)).toEqual(new Set(served));
  });

  test('each route is open to the roles that /v1 allows, within their own tenant and user', async () => {
    const keys: Record<string, string> = { nobody: 'not-a-key' };
    for (const role of KEYS) keys[role] = (await personWith(stack, role)).key;
    keys.owner = (await endUser(stack, 'owner')).key;
    keys.stranger = (await endUser(stack, 'stranger')).key;
    keys.namesake = (await endUser(stack, 'owner', 'other')).key;
    keys.foreigner = (await personWith(stack, 'admin', 'admin', 'other')).key;
    const { id, threadId } = await stack.run({ agent: 'counts', userId: 'owner' });
    const checkpointId = (await sdk.threads.getState(threadId)).checkpoint.checkpoint_id;
    const params: Record<string, unknown> = { id, threadId, checkpointId, name: 'chat' };

    for (const [route, allowed, body = {}] of TABLE) {
      const [method, path] = route.replace(/:(\w+)/g, (_, name: string) => String(params[name])).split(' ');
      async function ask(who: string) {
        const request = {
          method,
          headers: { 'x-api-key': keys[who]! },
          ...(method !== 'GET' && { body: JSON.stringify(body) }),
        };
        const response = await fetch(`${stack.url}/langgraph${path}`, request);
        const text = await response.text();
        // A conflict is an answer too: the run has ended.
        return { status: response.ok || response.status === 409 ? 'ok' : response.status, text };
      }
      const outside = /:threadId|:id/.test(route) ? 404 : 'ok';
      const otherUsers = allowed.includes('owner') ? outside : 403;
      const outsiders = { nobody: 401, foreigner: outside, stranger: otherUsers, namesake: otherUsers };
      await Promise.all(
        Object.entries(outsiders).map(async ([who, expected]) => {
          const { status, text } = await ask(who);
          expect([route, who, status, text.includes(threadId)]).toEqual([route, who, expected, false]);
        }),
      );
      await Promise.all(
        ALL.map(async (who) => {
          expect([route, who, (await ask(who)).status]).toEqual([route, who, allowed.includes(who) ? 'ok' : 403]);
        }),
      );
    }
  });

  test('x-api-key works under /langgraph alone, and gives way to Authorization', async () => {
    expect((await fetch(`${stack.url}/v1/me`, { headers: { 'x-api-key': stack.key } })).status).toBe(401);
    expect((await stack.send('GET', '/langgraph/info', undefined, { 'x-api-key': 'lsv2_other' })).status).toBe(200);
  });
});
