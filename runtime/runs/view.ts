import { z } from 'zod';
import { columnText, labelText, threadKeyText, userIdText } from '../../engine/text-fields.ts';
import type { JsonObject } from '../../graph/json.ts';
import { outputOf } from '../../sdk/agent.ts';
import { checkedId, found, isWithin, refuseForeign, type Access } from '../access/ownership.ts';
import { paging, toPage, type Page } from '../requests/paging.ts';
import {
  callStatus,
  failure,
  givenTime,
  money,
  time,
  usage,
  values,
  wait,
  waitView,
  viewOf,
} from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { searchRuns, searchText } from '../search/search-runs.ts';
import { traceIdOf } from '../telemetry/tracing.ts';
import { selectRuns, type RunFilter, type StoredRun } from './select-runs.ts';

const runStatus = z.enum(['queued', 'running', 'waiting', 'succeeded', 'failed', 'cancelled']);

export const listedRunSchema = z.object({
  id: z.string(),
  agent: z.string(),
  version: z.int(),
  threadId: z.string(),
  userId: z.string().nullable(),
  parentRunId: z.string().nullable(),
  parentThreadId: z.string().nullable(),
  forkOf: z.object({ runId: z.string(), stepId: z.string() }).nullable(),
  tool: z
    .string()
    .nullable()
    .describe('Of a run that Holdpoint started to make one call, once it has begun that call.'),
  priority: z.int(),
  status: runStatus,
  ending: z
    .enum(['failed', 'cancelled'])
    .nullable()
    .describe('The status that it will take once its effects have settled.'),
  outcome: z.string().nullable().describe('Once it has succeeded, the field `outcome` of its output, if that is text.'),
  paid: z
    .array(money.extend({ tool: z.string() }))
    .describe('The sums that stand, totalled by tool and currency. One tool may take money in and another pay it out.'),
  declined: z.array(z.string()).describe('The tools of its effects that were rejected, expired or refused.'),
  waitingFor: z.array(wait),
  interrupts: z.array(z.object({ id: z.string(), value: z.unknown(), to: z.enum(['staff', 'user']) })),
  effects: z
    .array(
      z.object({
        id: z.string(),
        tool: z.string(),
        args: z.unknown(),
        status: callStatus,
        result: z.unknown(),
        isUndone: z.literal(true).optional(),
        paid: z
          .int()
          .optional()
          .describe('What was really paid, if it was pending and has ended, or some of its sum failed later.'),
      }),
    )
    .describe('Its calls that changed the world, or may have.'),
  undo: z
    .object({
      status: z.enum(['running', 'done', 'incomplete']),
      failures: z
        .array(z.object({ callId: z.string(), tool: z.string(), error: failure }))
        .describe('The effects that still stand. Staff have been handed them.'),
    })
    .nullable()
    .describe('Null unless its effects are being undone, or were.'),
  isRestored: z
    .boolean()
    .describe('It came from a backup, and may have had effects since that `effects` does not show.'),
  reply: z.string().nullable(),
  error: failure.nullable(),
  handoffId: z.string().nullable(),
  usage,
  cache: z
    .object({ hits: z.int(), savedTokens: z.int() })
    .describe('How many of its calls a cache answered, and the tokens that those would have used.'),
  metadata: values,
  traceId: z.string(),
  createdAt: time,
  finishedAt: time.nullable(),
});

export const runSchema = listedRunSchema.extend({ input: values, output: values });

const LABEL = 'metadata.';

export const runFilterSchema = z.object({
  ...paging,
  q: searchText.optional(),
  status: runStatus.optional(),
  agent: columnText(256).optional(),
  userId: userIdText.optional(),
  threadId: z.guid().optional(),
  threadKey: threadKeyText.optional(),
  parentId: z.guid().optional().describe('The run that started them.'),
  parentRunId: z.guid().optional().describe('The same as `parentId`.'),
  'metadata.NAME': labelText.optional().describe('Their metadata has this value under NAME. Give as many as you need.'),
  from: givenTime.optional().describe('Submitted at or after this time.'),
  to: givenTime.optional().describe('Submitted before this time.'),
  endedFrom: givenTime.optional().describe('Ended at or after this time.'),
  waitingFor: wait.shape.kind.optional(),
});

/** The filter, with any number of `metadata.NAME`. */
export const runQuerySchema = runFilterSchema.catchall(labelText).check(({ value, issues }) => {
  const isKnown = (name: string): boolean =>
    Object.hasOwn(runFilterSchema.shape, name) || (name.startsWith(LABEL) && labelText.safeParse(name).success);
  const keys = Object.keys(value).filter((name) => !isKnown(name));
  if (keys.length > 0) issues.push({ code: 'unrecognized_keys', keys, input: value });
});

export type RunQuery = z.infer<typeof runFilterSchema>;
export type ListedRun = z.infer<typeof listedRunSchema>;
export type RunView = z.infer<typeof runSchema>;

export async function readRun(runtime: Runtime, access: Access, id: string): Promise<RunView> {
  const row = await runtime.selectRun(checkedId(id, 'run'));
  return whole(runtime, found(row && isWithin(access, row) ? row : undefined, 'run'));
}

export async function readRuns(runtime: Runtime, access: Access, filter: RunFilter): Promise<RunView[]> {
  const rows = await selectRuns(runtime.db, access, { ...filter, withInput: true });
  return Promise.all(rows.map((row) => whole(runtime, row)));
}

async function whole(runtime: Runtime, row: StoredRun): Promise<RunView> {
  const output = await outputOfRun(runtime, row);
  return { ...listed(row, output), input: row.input ?? {}, output };
}

export async function listRuns(runtime: Runtime, access: Access, query: RunQuery): Promise<Page<ListedRun>> {
  const selection = await selectionOf(runtime, access, query);
  const rows = await selectRuns(runtime.db, access, { ...selection, limit: query.limit + 1 });
  const { data, nextCursor } = toPage(
    rows,
    query.limit,
    ({ id }) => id,
    (row) => row,
  );
  // Only a state that can have an outcome is read.
  const view = async (row: StoredRun): Promise<ListedRun> => {
    const mayHaveOutcome = runtime.agents.nearest(row.agent, row.version)?.graph.schema.fields.has('outcome');
    return listed(row, mayHaveOutcome && row.status === 'succeeded' ? await outputOfRun(runtime, row) : {});
  };
  return { data: await Promise.all(data.map(view)), nextCursor };
}

/** The one reading of a request's filters, for the list, its count and its bulk actions. */
export async function selectionOf(runtime: Runtime, access: Access, query: RunQuery): Promise<RunFilter> {
  const { parentId = query.parentRunId } = query;
  await refuseForeign(runtime.db, access, { runs: [query.cursor, parentId], threads: [query.threadId] });
  const labels = Object.entries(query).filter(([name]) => name.startsWith(LABEL));
  const metadata = Object.fromEntries(labels.map(([name, value]) => [name.slice(LABEL.length), String(value)]));
  return { ...query, parentId, metadata, match: await searchRuns(runtime, access, query.q) };
}

async function outputOfRun({ agents, states }: Runtime, run: StoredRun): Promise<JsonObject> {
  if (run.checkpoint === null) return {};
  const { state } = await states.at(run.threadId, run.checkpoint);
  const agent = agents.nearest(run.agent, run.version);
  return agent ? outputOf(agent, state) : state;
}

function listed(run: StoredRun, { outcome }: JsonObject): ListedRun {
  return viewOf(listedRunSchema, {
    ...run,
    forkOf: run.fork && { runId: run.fork.fromRunId, stepId: run.fork.fromStepId },
    // Until then, the state may still hold the outcome of the thread's last run.
    outcome: run.status === 'succeeded' && typeof outcome === 'string' ? outcome : null,
    paid: run.paid ?? [],
    declined: run.declined ?? [],
    ending: run.finishedAt ? null : run.ending,
    waitingFor: (run.waits ?? []).flat().map(waitView),
    interrupts: (run.interrupts ?? []).map((call) => ({ id: call.id, ...call.args })),
    effects: (run.effects ?? []).map(({ isUndone, paid, ...effect }) => ({
      ...effect,
      ...(isUndone && { isUndone }),
      ...(paid !== null && { paid }),
    })),
    traceId: traceIdOf(run.traceparent),
  });
}
