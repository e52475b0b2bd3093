import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { AIMessageChunk, HumanMessage } from '@langchain/core/messages';
import { startFlakyProxy } from '../../support/flaky-proxy.ts';
import { latch } from '../../support/small-agents.ts';
import { startStack, useStack } from '../../support/stack.ts';
import { newStorage } from '../../support/storage.ts';
import { until } from '../../support/until.ts';
import { controls, settings } from './sdk-agents.ts';
import { all, dataOf, refusalOf, says, sdkOf, type Values } from './sdk.ts';

const stack = useStack(settings);
let sdk: ReturnType<typeof sdkOf>;
beforeAll(() => void (sdk = sdkOf(stack)));

const newThread = async (client = sdk) => (await client.threads.create()).thread_id;
const wait = async (...args: Parameters<typeof sdk.runs.wait>) => (await sdk.runs.wait(...args)) as unknown as Values;
const lastRun = async (thread: string) => (await sdk.runs.list(thread))[0]!.run_id;
const spoken = ({ messages }: Values) => messages.map(({ type, content }) => [type, content]);

test('shows agents as assistants', async () => {
  const page = await sdk.assistants.search({
    name: 'ASKS',
    limit: 1,
    select: ['assistant_id'],
    includePagination: true,
  });
  expect(page).toEqual({ assistants: [{ assistant_id: 'asks' }], next: '1' });
  expect(await sdk.assistants.search({ graphId: 'chat', metadata: { created_by: 'system' } })).toEqual([
    await sdk.assistants.get('chat'),
  ]);
  const { nodes, edges } = await sdk.assistants.getGraph('chat');
  expect(nodes.map(({ id }) => id)).toEqual(['__start__', 'model', 'tool', '__end__']);
  expect(edges).toContainEqual({ source: 'model', target: 'tool', conditional: true });
  expect(await refusalOf(sdk.assistants.get('count'))).toMatch(/^404 .*Did you mean "counts"/);
  expect(await refusalOf(sdk.store.getItem(['a'], 'b'))).toMatch(/^404 .*does not serve GET \/store\/items/);
});

describe('threads', () => {
  test('are made empty, and belong to the agent and user of their first run', async () => {
    const thread = await newThread();
    expect(await sdk.threads.getState(thread)).toMatchObject({ values: {}, next: [], checkpoint: null });
    expect(await sdk.threads.getHistory(thread)).toEqual([]);
    expect(await refusalOf(wait(thread, 'chat', { input: { nothing: 1 } }))).toMatch(/^400/);
    await wait(thread, 'counts', { config: { configurable: { user_id: 'ann' } } });

    expect(await stack.thread(thread)).toMatchObject({ agent: 'counts', userId: 'ann', state: { n: 10 } });
    expect(await sdk.threads.get(thread)).toMatchObject({
      status: 'idle',
      metadata: { graph_id: 'counts' },
      values: { n: 10 },
    });
    expect(await refusalOf(wait(thread, 'chat', says('Hi')))).toMatch(/^404/);
    expect(await refusalOf(wait(thread, 'counts', { config: { configurable: { user_id: 'bob' } } }))).toMatch(/^404/);
  });

  test('go to one of the agents that race for them', async () => {
    const thread = await newThread();
    await Promise.allSettled(['counts', 'forked', 'capped'].map((agent) => wait(thread, agent)));
    expect(await sdk.runs.list(thread)).toMatchObject([{ assistant_id: (await stack.thread(thread)).agent }]);
  });

  test("take the client's id, but never that of a deleted thread", async () => {
    const threadId = randomUUID();
    expect(await wait(threadId, 'counts', { ifNotExists: 'create' })).toMatchObject({ n: 10 });
    expect(await refusalOf(sdk.threads.create({ threadId }))).toMatch(/^409 THREAD_EXISTS/);
    expect(await sdk.threads.create({ threadId, ifExists: 'do_nothing' })).toMatchObject({ values: { n: 10 } });
    await sdk.threads.delete(threadId);
    expect(await refusalOf(sdk.threads.create({ threadId }))).toMatch(/^409 THREAD_ERASED/);
    expect(await refusalOf(sdk.threads.get(threadId))).toMatch(/^404/);
  });

  test('are found by metadata, agent and status', async () => {
    const metadata = { team: '财务 \\u0000' };
    const made: string[] = [];
    for (const agent of ['counts', 'asks', 'fails']) {
      made.push((await sdk.threads.create({ metadata })).thread_id);
      await wait(made.at(-1)!, agent, { raiseError: false });
    }
    const [idle, interrupted, failed] = made as [string, string, string];
    const search = async (query: Parameters<typeof sdk.threads.search>[0]) =>
      (await sdk.threads.search({ metadata, ...query })).map(({ thread_id }) => thread_id);
    expect(await search({})).toEqual([failed, interrupted, idle]);
    expect(await search({ sortOrder: 'asc', offset: 1, limit: 1 })).toEqual([interrupted]);
    expect(await search({ status: 'interrupted' })).toEqual([interrupted]);
    expect(await search({ status: 'error' })).toEqual([failed]);
    expect(await search({ metadata: { ...metadata, graph_id: 'counts' } })).toEqual([idle]);

    expect((await sdk.threads.update(idle, { metadata: { title: 'T' } })).metadata).toMatchObject({
      ...metadata,
      title: 'T',
    });
    expect(await search({ sortBy: 'updated_at', limit: 1 })).toEqual([idle]);
    expect(await sdk.threads.search({ ids: [idle], select: ['status'] })).toEqual([{ status: 'idle' }]);
    expect(await refusalOf(sdk.threads.create({ metadata: { title: '\0' } }))).toMatch(/^400 .*NUL/);
  });

  test('have a history of checkpoints, each of which can be read again', async () => {
    const thread = await newThread();
    await wait(thread, 'counts', { input: { n: 2 } });
    const history = await sdk.threads.getHistory(thread);
    expect(history.map(({ values, next, metadata }) => [values.n, next, metadata?.source])).toEqual([
      [30, [], 'loop'],
      [3, ['two'], 'loop'],
      [2, ['one'], 'input'],
    ]);
    const [last, middle, first] = history;
    expect([last?.parent_checkpoint, first?.parent_checkpoint]).toEqual([middle?.checkpoint, null]);
    expect(await sdk.threads.getState(thread, middle?.checkpoint)).toEqual(middle);
    expect(await sdk.threads.getState(thread, first?.checkpoint.checkpoint_id ?? '')).toEqual(first);
    const before = { configurable: { checkpoint_id: last?.checkpoint.checkpoint_id } };
    expect(await sdk.threads.getHistory(thread, { before, limit: 1 })).toEqual([middle]);

    expect(await refusalOf(wait(thread, 'counts', { checkpoint: first?.checkpoint }))).toMatch(/^400 .*fork/);
    expect(await wait(thread, 'counts', { checkpoint: last?.checkpoint })).toMatchObject({ n: 310 });
  });

  test('take an update of the state that is valid, and audit it', async () => {
    const { thread_id: thread } = await sdk.threads.create({ graphId: 'capped' });
    const update = (values: object, id = thread) => sdk.threads.updateState(id, { values });
    await update({ n: 4 });
    const { configurable } = await update({ n: 4 });
    expect(await sdk.threads.getState(thread)).toMatchObject({
      values: { n: 8 },
      checkpoint: configurable,
      metadata: { source: 'update' },
    });
    expect(await sdk.runs.list(thread)).toEqual([]);
    const trail = await stack.list<{ action: string }>('/v1/audit?actor=person:admin');
    const record = { detail: { threadId: thread, update: { n: 4 } } };
    expect(trail.filter(({ action }) => action === 'state.updated')).toMatchObject([record, record]);

    expect(await refusalOf(update({ n: 'many' }))).toMatch(/^400 .*"n" an invalid value/);
    expect(await refusalOf(update({ n: 4 }))).toMatch(/^400 INVALID_UPDATE/);
    expect(await refusalOf(update({ verdict: 'approved' }))).toMatch(/^400 .*may only set: n/);
    expect(await refusalOf(update({ n: 1 }, await newThread()))).toMatch(/^409 THREAD_EMPTY/);
    const guarded = await sdk.threads.create({ graphId: 'guarded' });
    expect(await refusalOf(update(says('4242').input, guarded.thread_id))).toMatch(/^400 GUARDRAIL_BLOCKED/);
    expect((await sdk.threads.getState(thread)).values).toEqual({ n: 8, verdict: '' });
  });
});

describe('runs', () => {
  test('that name a user are not locked out, unawares, by an earlier update of the state', async () => {
    const asAnn = { config: { configurable: { user_id: 'ann' } } };
    const values = { n: 1 };
    const { thread_id: personal } = await sdk.threads.create({ graphId: 'personal' });
    expect(await refusalOf(sdk.threads.updateState(personal, { values }))).toMatch(/^400 .*first run.*user_id/);
    expect(await wait(personal, 'personal', { input: values, ...asAnn })).toMatchObject(values);
    await sdk.threads.updateState(personal, { values: { n: 2 } });

    const { thread_id: shared } = await sdk.threads.create({ graphId: 'counts' });
    await sdk.threads.updateState(shared, { values });
    expect(await refusalOf(wait(shared, 'counts', asAnn))).toMatch(/^400 .*written with no user/);
  });

  test('are made once for an Idempotency-Key, though the thread has moved on', async () => {
    const keyed = sdkOf(stack, { 'Idempotency-Key': randomUUID() });
    const thread = await newThread();
    const request = { input: { messages: [{ type: 'human', id: 'mine', content: 'Hi' }] } };
    const send = () => keyed.runs.wait(thread, 'counts', request);
    expect([...(await Promise.all([send(), send()])), await send()]).toMatchObject([{ n: 10 }, { n: 10 }, { n: 10 }]);
    expect(await sdk.runs.list(thread)).toHaveLength(1);
    expect(await refusalOf(keyed.runs.wait(thread, 'counts', says('Other')))).toMatch(/^409 IDEMPOTENCY_KEY_REUSED/);

    const lone = sdkOf(stack, { 'Idempotency-Key': randomUUID() });
    const { run_id } = await lone.runs.create(null, 'counts');
    expect(await lone.runs.create(null, 'counts')).toMatchObject({ run_id });
  });

  test('do not take a repeated answer with an Idempotency-Key for that to the next question', async () => {
    const keyed = sdkOf(stack, { 'Idempotency-Key': randomUUID() });
    const thread = await newThread();
    await wait(thread, 'asks-twice');
    const send = () => keyed.runs.wait(thread, 'asks-twice', { command: { resume: 'yes' } });
    const paused = { log: ['yes'], __interrupt__: [{ value: 'Second?' }] };
    expect([await send(), await send()]).toMatchObject([paused, paused]);
  });

  test('are created, listed, read and joined', async () => {
    controls.gate = latch();
    const thread = await newThread();
    let announced: unknown;
    const { run_id } = await sdk.runs.create(thread, 'held', {
      metadata: { a: 1 },
      onRunCreated: (run) => (announced = run),
    });
    expect(announced).toEqual({ run_id, thread_id: thread });
    expect(await refusalOf(sdk.runs.create(thread, 'held', { multitaskStrategy: 'reject' }))).toMatch(
      /^409 THREAD_BUSY/,
    );
    const queued = await sdk.runs.create(thread, 'held');
    expect([queued.status, (await sdk.threads.get(thread)).status]).toEqual(['pending', 'busy']);
    await sdk.runs.cancel(thread, queued.run_id, true);
    controls.gate.open();

    expect(await sdk.runs.join(thread, run_id)).toMatchObject({ log: ['first', 'second'] });
    expect(await sdk.runs.get(thread, run_id)).toMatchObject({
      status: 'success',
      assistant_id: 'held',
      metadata: { a: 1 },
    });
    expect(await sdk.runs.list(thread, { status: 'interrupted', select: ['run_id'] })).toEqual([
      { run_id: queued.run_id },
    ]);
    expect(await sdk.runs.list(thread, { offset: 1 })).toMatchObject([{ run_id }]);
    expect(await refusalOf(sdk.runs.get(await newThread(), run_id))).toMatch(/^404/);
    expect(await refusalOf(sdk.runs.cancel(thread, run_id))).toMatch(/^409 RUN_ENDED/);
  });

  test('report a failure in a wait, a stream and the state', async () => {
    await expect(sdk.runs.wait(null, 'fails')).rejects.toThrow(/INTERNAL error/);
    const thread = await newThread();
    const error = { error: 'NODE_FAILED', message: expect.stringContaining('INTERNAL error') };
    expect((await all(sdk.runs.stream(thread, 'fails'))).at(-1)).toMatchObject({ event: 'error', data: error });
    expect(JSON.parse((await sdk.threads.getState(thread)).tasks[0]?.error ?? '')).toEqual(error);
    expect(await refusalOf(wait(thread, 'fails', { input: null }))).toMatch(/^400 .*retry/);
  });

  test("stream each node's update, and the state after each round", async () => {
    const parts = await all(
      sdk.runs.stream(null, 'forked', { input: { log: ['in'] }, streamMode: ['values', 'updates'] }),
    );
    expect(parts.map(({ event }) => event).join(' ')).toBe('metadata values updates updates values updates values end');
    expect(dataOf(parts, 'values').map(({ log }) => log.join(''))).toEqual(['in', 'inab', 'inabc']);
    expect(dataOf(parts, 'updates')).toContainEqual({ b: { log: ['b'] } });
  });

  test('are rejoined after any event, or after a checkpoint, with nothing missed or repeated', async () => {
    const thread = await newThread();
    const streamMode = ['values' as const, 'updates' as const];
    const parts = (await all(sdk.runs.stream(thread, 'forked', { streamMode }))).slice(1, -1);
    const run = await lastRun(thread);
    const rejoin = async (from: object) =>
      (await all(sdk.runs.joinStream(thread, run, { streamMode, ...from }))).slice(1, -1);
    expect(await rejoin({ lastEventId: '-1' })).toEqual(parts);
    for (const [index, { id }] of parts.entries())
      expect(await rejoin({ lastEventId: id })).toEqual(parts.slice(index + 1));
    const checkpointId = (await sdk.threads.getHistory(thread))[1]?.checkpoint.checkpoint_id;
    expect(await rejoin({ lastEventId: '-1', checkpointId })).toEqual(parts.slice(-3));
  });

  test('stream custom events, and go on through a timer', async () => {
    controls.gate = latch();
    const parts = await all(
      sdk.runs.stream(null, 'held', { streamMode: ['custom', 'updates'] }),
      ({ event }) => event === 'updates' && controls.gate.open(),
    );
    expect(dataOf(parts, 'custom')).toContainEqual({ progress: 1 });
    expect(dataOf(parts, 'updates').at(-1)).toEqual({ second: { log: ['second'] } });
  });

  test('stream tokens that join up to the message, and start it over when the model does', async () => {
    controls.isFlaky = true;
    const parts = await all(
      sdk.runs.stream(null, 'chat', { ...says('pay'), streamMode: ['messages-tuple', 'values'] }),
    );
    const restart = parts.findLastIndex(({ event }) => event === 'metadata');
    expect(dataOf(parts.slice(0, restart), 'messages')).toMatchObject([
      [{ content: 'A false start' }, { langgraph_node: 'model' }],
    ]);
    const chunks = dataOf<[object]>(parts.slice(restart), 'messages').map(([chunk]) => new AIMessageChunk(chunk));
    const { id, content, tool_calls } = chunks.reduce((joined, chunk) => joined.concat(chunk));
    expect(chunks.length).toBeGreaterThan(1);
    expect({ content, tool_calls }).toMatchObject({
      content: 'One moment.',
      tool_calls: [{ name: 'INTERNAL_pay', args: { cents: 5 } }],
    });
    expect(dataOf(parts, 'values').at(-1)?.messages.at(-1)).toMatchObject({ type: 'ai', id, content, tool_calls });
  });

  test("take messages in each of LangChain's shapes, and a conversation that is sent again", async () => {
    const thread = await newThread();
    const shapes = [
      'a',
      ['user', 'b'],
      { role: 'assistant', content: 'c' },
      new HumanMessage({ id: 'mine', content: 'd' }),
    ];
    const { messages } = await wait(thread, 'counts', { input: { messages: shapes } });
    const again = await wait(thread, 'counts', {
      input: { messages: [...messages, { type: 'remove', id: 'mine' }, 'e'] },
    });
    expect(spoken(again)).toEqual([
      ['human', 'a'],
      ['human', 'b'],
      ['ai', 'c'],
      ['human', 'e'],
    ]);
  });

  test.each([
    ['cancel', 'cancelled'],
    ['continue', 'succeeded'],
  ] as const)('with on_disconnect "%s" are %s when their client leaves', async (onDisconnect, status) => {
    controls.gate = latch();
    const [thread, leaving] = [await newThread(), new AbortController()];
    const stream = sdk.runs.stream(thread, 'held', { onDisconnect, signal: leaving.signal });
    await stream.next();
    leaving.abort();
    if (onDisconnect === 'continue') controls.gate.open();
    expect((await stack.ended(await lastRun(thread))).status).toBe(status);
    controls.gate.open();
  });

  test('are followed through a cut connection, by the path that the stream gave', async () => {
    controls.gate = latch();
    const proxy = await startFlakyProxy(stack.url);
    const stream = sdkOf({ ...stack, url: proxy.url }).runs.stream(null, 'held', {
      streamMode: 'updates',
      reconnectDelayMs: () => 0,
      onReconnect: () => controls.gate.open(),
    });
    const parts = await all(
      stream,
      ({ event }) => event === 'updates' && proxy.seen.length === 1 && proxy.cut(),
    ).finally(proxy.close);
    expect(parts.map(({ event }) => event).join(' ')).toBe('metadata updates metadata updates end');
    expect(dataOf(parts, 'updates').flatMap(Object.keys)).toEqual(['first', 'second']);
  });

  test('are not cancelled when it is the server that leaves', async () => {
    const storage = await newStorage();
    const leaver = await startStack({ ...settings, storage });
    const stream = sdkOf(leaver).runs.stream(null, 'sleeps', { onDisconnect: 'cancel', maxReconnectAttempts: 0 });
    const { run_id } = (await stream.next()).value.data;
    await until(async () => (await leaver.read(run_id)).status === 'waiting');
    await Promise.all([leaver.stop(), expect(all(stream)).rejects.toThrow(/reconnection/)]);

    const next = await startStack({ ...settings, storage });
    const { status } = await next.read(run_id).finally(() => next.stop().then(() => storage.remove()));
    expect(status).toBe('waiting');
  });

  test('pause at an interrupt, and go on from there with command.resume', async () => {
    const thread = await newThread();
    const interrupts = [{ id: expect.stringMatching(/^[\da-f]{32}$/), value: 'Sure?' }];
    expect(await wait(thread, 'asks')).toMatchObject({ n: 1, __interrupt__: interrupts });
    expect(await sdk.threads.getState(thread)).toMatchObject({ next: ['ask'], tasks: [{ name: 'ask', interrupts }] });
    expect(Object.values((await sdk.threads.get(thread)).interrupts)).toEqual([interrupts]);

    const parts = await all(
      sdk.runs.stream(thread, 'asks', { command: { resume: false }, streamMode: ['updates', 'values'] }),
    );
    expect(dataOf(parts, 'updates')).toEqual([{ ask: { log: [false] } }]);
    expect(dataOf(parts, 'values').map(({ log }) => log)).toEqual([[], [false]]);
    expect(await sdk.runs.list(thread)).toMatchObject([{ status: 'success' }]);
    expect(await refusalOf(wait(thread, 'asks', { command: { resume: true } }))).toMatch(/^409 INTERRUPT_CLOSED/);
  });

  test('take the answers to several questions by their ids', async () => {
    const thread = await newThread();
    const { __interrupt__: asked = [] } = await wait(thread, 'asks-both');
    expect(await refusalOf(wait(thread, 'asks-both', { command: { resume: 'yes' } }))).toMatch(/^400 .*Several/);
    const resume = Object.fromEntries(asked.map(({ id, value }) => [id, `Re: ${String(value)}`]));
    expect((await wait(thread, 'asks-both', { command: { resume } })).log).toEqual([
      'Re: INTERNAL question',
      'Re: Which order?',
    ]);
  });

  test.each([
    ['interrupt_before', { interruptBefore: ['one'] }],
    ['interrupt_after', { interruptAfter: '*' }],
    ['webhook', { webhook: 'http://127.0.0.1/hook' }],
    ['after_seconds', { afterSeconds: 5 }],
    ['multitask_strategy', { multitaskStrategy: 'rollback' }],
    ['on_completion', { onCompletion: 'delete' }],
    ['context', { context: { model: 'x' } }],
    ['recursion_limit', { config: { recursion_limit: 5 } }],
    ['"model"', { config: { configurable: { model: 'x' } } }],
    ['command.goto', { command: { goto: 'c' } }],
    ['command.update', { command: { update: { log: [] } } }],
    ['stream_mode', { streamMode: ['events'] }],
    ['stream_subgraphs', { streamSubgraphs: true }],
    ['namespace', { streamNamespaces: [['c']] }],
  ])('are refused for the option %s', async (name, option) => {
    const thread = await newThread();
    const refusal = await refusalOf(all(sdk.runs.stream(thread, 'forked', option as object)));
    expect([refusal.slice(0, 3), refusal.includes(name), await sdk.runs.list(thread)]).toEqual(['400', true, []]);
  });
});
