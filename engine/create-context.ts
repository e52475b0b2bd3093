import { z } from 'zod';
import { describeIssues, HoldpointError } from '../graph/errors.ts';
import { toJson, type Json } from '../graph/json.ts';
import type { Task } from '../graph/shape.ts';
import type { Context, EventOptions, InterruptOptions, Keyed, ModelOptions, WaitOptions } from '../sdk/context.ts';
import { Screen } from '../sdk/guardrails/screen.ts';
import { duration } from '../sdk/policies.ts';
import type { RunSummary } from '../sdk/runs.ts';
import { callTool } from './calls/call-tool.ts';
import { awaitEvent, awaitRun, awaitTime } from './calls/waits.ts';
import { digestOf } from './digest.ts';
import { topicSchema } from './events.ts';
import type { Execution } from './execution.ts';
import { isFinished, type Call, type CallKind, type Platform } from './journal.ts';
import { callModel } from './models/call-model.ts';
import type { CallLog } from './replay/call-log.ts';
import { isGuess, MAX_REVISIONS, mustNotRepeat } from './replay/matching.ts';
import { handled, type NodePass } from './replay/node-pass.ts';
import {
  checkDepth,
  handoffSchema,
  listingSchema,
  paymentReportSchema,
  requested,
  submissionSchema,
} from './run-requests.ts';

const waitOptions = z.strictObject({ timeoutMs: duration.optional() });
const interruptOptions = z.object({ ...waitOptions.shape, to: z.enum(['staff', 'user']).default('staff') });
const eventWait = topicSchema.extend({ ...waitOptions.shape, onlyNew: z.boolean().optional() });
const runWait = waitOptions.extend({ id: z.string('must be the id of a run') });

const EVER_CHANGING_QUESTION =
  'The node asks another question each time it starts, so no answer reaches it. Wrap values such as the time in ctx.once, or give the question a key.';

export function createContext(execution: Execution, pass: NodePass, task: Task): Context {
  const { identity, parent, parentThreadId, models, journal, platform, supervision } = execution.host;

  function recorded<Value>(
    request: { kind: CallKind; name: string; args: unknown; digest?: string } & Keyed,
    work: (call: Call, callLog: CallLog, asked: Pick<Call, 'args' | 'digest'>) => Promise<unknown>,
  ): Promise<Value> {
    return execution.track(pass, async () => {
      const args = toJson(request.args ?? null, `The argument of ctx.${request.name}`);
      const asked = { args, digest: request.digest ?? digestOf(args) };
      const { call, callLog } = await execution.take(pass, { ...request, key: request.key, ...asked });
      return (await work(call, callLog, asked)) as Value;
    });
  }

  function maskedQuestion(value: unknown): Json {
    return new Screen(execution.host.agent, 'output').value(toJson(value ?? null, 'The argument of ctx.interrupt'));
  }

  function interrupt(value: unknown, options: InterruptOptions = {}): Promise<unknown> {
    const { to, timeoutMs } = checked(interruptOptions, options, 'ctx.interrupt');
    const request = {
      kind: 'interrupt',
      name: 'interrupt',
      args: { value: to === 'user' ? maskedQuestion(value) : (value ?? null), to },
      key: options.key,
    } as const;
    return recorded(request, async (call, callLog) => {
      if (call.revisions > MAX_REVISIONS) throw execution.fail('REPLAY_MISMATCH', EVER_CHANGING_QUESTION);
      await awaitTime({ execution, pass, callLog, call, ms: timeoutMs }, 'input');
      return (call.result as { answer?: Json }).answer;
    });
  }

  function sleep(ms: number, { key }: Keyed = {}): Promise<void> {
    return recorded({ kind: 'sleep', name: 'sleep', args: checked(duration, ms, 'ctx.sleep'), key }, (call, callLog) =>
      awaitTime({ execution, pass, callLog, call, ms }, 'timer'),
    );
  }

  function waitForEvent(name: string, options: EventOptions): Promise<unknown> {
    const { timeoutMs: ms, onlyNew, ...event } = checked(eventWait, { ...options, name }, 'ctx.waitForEvent');
    const args = onlyNew ? { ...event, onlyNew } : event;
    return recorded({ kind: 'event', name: 'waitForEvent', args, digest: digestOf(event) }, (call, callLog) =>
      awaitEvent({ execution, pass, callLog, call, ms }, event),
    );
  }

  function waitForRun(runId: string, options: WaitOptions = {}): Promise<RunSummary | undefined> {
    const { id, timeoutMs: ms } = checked(runWait, { ...options, id: runId }, 'ctx.waitForRun');
    return recorded({ kind: 'run', name: 'waitForRun', args: id }, (call, callLog) =>
      awaitRun({ execution, pass, callLog, call, ms }, id),
    );
  }

  /** `produce` is the node's own code and no call in flight, so it can neither hold up a pause nor outlast a time-out. */
  async function once<Value>(produce: () => Value | Promise<Value>, { key }: Keyed = {}): Promise<Value> {
    const digest = digestOf([produce.name, String(produce).replaceAll(/\s+/g, '')]);
    const call = await recorded<Call>({ kind: 'once', name: 'once', args: null, digest, key }, async (taken) => {
      // A record that was known only by its order is known by its function from now on.
      if (key === undefined && taken.digest !== digest)
        await execution.record(() => journal.save(Object.assign(taken, { digest })));
      return taken;
    });
    if (!isFinished(call)) {
      const result = toJson({ value: await produce() }, 'ctx.once');
      await execution.track(pass, () => execution.save(call, { status: 'succeeded', result }));
    }
    return (call.result as { value?: Json }).value as Value;
  }

  /** The call is stored before the platform is asked, so a repeat after a crash carries the same id and arguments. */
  function onPlatform<Args, Value>(
    name: keyof Platform,
    args: Args,
    act: (id: string, args: Args) => Promise<Value>,
    key?: string,
  ): Promise<Value> {
    return recorded({ kind: 'run', name, args, key }, async (call, _callLog, asked) => {
      // What was started or said stands, though a deploy may reword it. An answer about another run does not.
      if (call.digest !== asked.digest && !isGuess(call))
        Object.assign(call, asked, { status: 'pending', error: null });
      if (call.status === 'pending' && name !== 'getRun' && name !== 'listRuns') {
        if (mustNotRepeat(call)) await execution.catchUp(pass, call);
        execution.holdIfGuessing(pass);
      }
      if (!isFinished(call)) await usePlatform(execution, call, (id) => act(id, call.args as Args));
      if (call.error) throw new HoldpointError(call.error.code, call.error.message);
      return call.result;
    });
  }

  function startChild(id: string, request: unknown): Promise<{ id: string }> {
    checkDepth(execution.host.agent, execution.host.depth);
    return platform.startRun(id, requested(submissionSchema, request));
  }

  // A literal that begins with a spread is many times slower to build, and this one is built for every step.
  return {
    parent,
    parentThreadId,
    ...identity,
    error: task.error,
    signal: pass.signal,
    call: ((tool, args, options = {}) =>
      execution.track(pass, () => callTool(execution, pass, tool, args, options as object))) as Context['call'],
    model: ((options: ModelOptions) =>
      execution.track(pass, () => callModel(execution, pass, options))) as Context['model'],
    hasModel: (name = 'default') => models.has(name),
    hasEmbeddingModel: () => execution.host.embedder !== undefined,
    interrupt,
    sleep,
    waitForEvent,
    waitForRun: waitForRun as Context['waitForRun'],
    once: (produce, options) => handled(once(produce, options)),
    emit(data) {
      const event = { type: 'custom', data: toJson(data, 'The argument of ctx.emit') } as const;
      supervision.leave(() => journal.emit(event));
    },
    startRun: ({ key, ...request }) => onPlatform('startRun', request, startChild, key),
    getRun: (id) => onPlatform('getRun', id, () => platform.getRun(id)),
    listRuns: (filter = {}) =>
      onPlatform('listRuns', filter, () => platform.listRuns(requested(listingSchema, filter))),
    cancelRun: (id) => onPlatform('cancelRun', id, () => platform.cancelRun(id)),
    postMessage: ({ key, ...message }) =>
      onPlatform('postMessage', message, (id, stored) => platform.postMessage(id, stored), key),
    reportPayment: (report) =>
      onPlatform('reportPayment', { ...report, runId: report.runId ?? identity.runId }, (_id, stored) =>
        platform.reportPayment(requested(paymentReportSchema, stored)),
      ),
    handOff: (request) =>
      onPlatform('handOff', request, (id, stored) => platform.handOff(id, requested(handoffSchema, stored))),
  };
}

function checked<Value>(schema: z.ZodType<Value>, value: unknown, method: string): Value {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new TypeError(`${method} was given an invalid argument. ${describeIssues(parsed.error)}`);
  return parsed.data;
}

async function usePlatform(execution: Execution, call: Call, act: (id: string) => Promise<unknown>): Promise<void> {
  if (!(await execution.record((journal) => journal.start({ ...call, status: 'started', attempts: 1 }, true)))) {
    throw execution.fail('CANCELLED', 'The run is ending.');
  }
  let outcome: Pick<Call, 'status'> & Partial<Call>;
  try {
    outcome = {
      status: 'succeeded',
      result: toJson((await execution.budget.excluding(() => act(call.id))) ?? null, 'result'),
    };
  } catch (error) {
    if (!(error instanceof HoldpointError)) throw execution.halt({ abandoned: error });
    outcome = { status: 'failed', error: { code: error.code, message: error.message } };
  }
  await execution.save(call, { ...outcome, attempts: 1 });
}
