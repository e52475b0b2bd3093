import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { columnText, sentObject } from '../../engine/text-fields.ts';
import type { Caller } from '../../runtime/access/ownership.ts';
import { eraseThread } from '../../runtime/erasure/erase.ts';
import { MAX_PAGE } from '../../runtime/requests/paging.ts';
import { conflict, invalid } from '../../runtime/requests/refusal.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { lastCheckpoint } from '../../runtime/threads/checkpoints.ts';
import {
  insertThread,
  mergeThreadMetadata,
  selectThreads,
  THREAD_STATUSES,
  type ThreadRow,
} from '../../runtime/threads/thread-rows.ts';
import { agentOpenToUsers } from '../end-user-views.ts';
import type { RouteContext } from '../route.ts';
import { endpoint } from './endpoint.ts';
import { limit, offset, options, RETENTION, selected, unsupported } from './options.ts';
import { boundedPage, Presenter, type Values } from './presenter.ts';
import { readThreadRow, tasksOf } from './thread-state.ts';

/** In characters of JSON. Metadata is for titles and tags, and every search reads it. */
const MAX_METADATA_SIZE = 65_536;
const TOO_LARGE = `may have ${MAX_METADATA_SIZE} characters of JSON`;
/** `JSON.stringify` escapes exactly the surrogates that are alone. */
const UNSEARCHABLE = /(?<!\\)(\\\\)*\\u(0000|d[89a-f])/;

const agentName = columnText(256).nullish();

/** LangGraph keeps a thread's graph and assistant in its metadata. Both are the thread's agent. */
const metadataOption = sentObject
  .refine((given) => JSON.stringify(given).length <= MAX_METADATA_SIZE, TOO_LARGE)
  .refine((given) => !UNSEARCHABLE.test(JSON.stringify(given)), 'must not contain NUL or half of a surrogate pair')
  .pipe(z.looseObject({ graph_id: agentName, assistant_id: agentName }))
  .refine(({ graph_id: graph, assistant_id: id }) => !graph || !id || graph === id, 'names two different agents')
  .transform(({ graph_id, assistant_id, ...metadata }) => ({ agent: graph_id ?? assistant_id ?? undefined, metadata }))
  .prefault({});

const ttl = unsupported(RETENTION);

const ORDERS = {
  thread_id: 'id',
  status: 'status',
  created_at: 'createdAt',
  updated_at: 'updatedAt',
  state_updated_at: 'stateUpdatedAt',
} as const;
const SORTED = Object.keys(ORDERS) as (keyof typeof ORDERS)[];
const FIELDS = [...SORTED, 'metadata', 'config', 'context', 'values', 'interrupts'] as const;
type Field = (typeof FIELDS)[number];

async function threadOf(presenter: Presenter, row: ThreadRow, fields?: Field[]): Promise<Values> {
  const { id, agent, status } = row;
  const wants = (field: Field): boolean => fields?.includes(field) ?? true;
  const seq = wants('values') || wants('interrupts') ? await lastCheckpoint(presenter.runtime.db, id) : 0;
  const tasks = status === 'interrupted' && wants('interrupts') ? await tasksOf(presenter, row, seq) : [];
  const thread: Record<Field, unknown> = {
    thread_id: id,
    status,
    created_at: row.createdAt,
    updated_at: row.updatedAt,
    state_updated_at: row.stateUpdatedAt,
    metadata: { ...row.metadata, ...(agent && { graph_id: agent, assistant_id: agent }) },
    config: {},
    context: {},
    values: wants('values') && (await presenter.valuesAt(row, id, seq)),
    interrupts: Object.fromEntries(
      tasks.filter((task) => task.interrupts[0]).map((task) => [task.id, task.interrupts]),
    ),
  };
  return selected(thread, fields);
}

async function readThread(asking: Pick<RouteContext, 'runtime' | 'caller'>, id: string): Promise<Values> {
  return threadOf(new Presenter(asking), await readThreadRow(asking, id));
}

/** Returns false if the id is taken, also by another tenant's or user's thread. */
export async function createThread(
  runtime: Runtime,
  caller: Caller,
  thread: { id: string; agent: string | undefined; metadata: Values },
): Promise<boolean> {
  if (thread.agent !== undefined) {
    if (caller.userId === undefined) runtime.agents.latest(thread.agent);
    else agentOpenToUsers(runtime, thread.agent);
  }
  const outcome = await runtime.writer.transaction('upkeep', (write) => insertThread(write, caller, thread));
  if (outcome === 'erased') throw conflict('THREAD_ERASED', 'The id of a deleted thread cannot be used again.');
  return outcome === 'made';
}

export const threadRoutes = [
  endpoint({
    method: 'post',
    path: '/threads',
    needs: 'submit',
    isForUsers: true,
    body: options({
      thread_id: z.guid().optional(),
      metadata: metadataOption,
      if_exists: z.enum(['raise', 'do_nothing']).default('raise'),
      supersteps: unsupported('Send the values as the input of the first run.'),
      ttl,
    }),
    async handle({ runtime, caller, body: { thread_id: id = uuid(), metadata, if_exists } }) {
      const isNew = await createThread(runtime, caller, { id, ...metadata });
      if (!isNew && if_exists === 'raise') throw conflict('THREAD_EXISTS', 'This thread id is taken.');
      return readThread({ runtime, caller }, id);
    },
  }),
  endpoint({
    method: 'post',
    path: '/threads/search',
    needs: 'read',
    isForUsers: true,
    body: options({
      ids: z.array(z.guid()).optional(),
      metadata: metadataOption,
      status: z.enum(THREAD_STATUSES).optional(),
      limit: limit(5 * MAX_PAGE),
      offset,
      sort_by: z.enum(SORTED).default('created_at'),
      sort_order: z.enum(['asc', 'desc']).default('desc'),
      select: z.array(z.enum(FIELDS)).optional(),
      values: unsupported('State is stored as changes, and cannot be searched. Search by metadata.'),
      extract: unsupported('Select "values" instead.'),
    }),
    async handle({ runtime, caller, body }) {
      const order = { orderBy: ORDERS[body.sort_by], isAscending: body.sort_order === 'asc' };
      const rows = await selectThreads(runtime.db, caller, { ...body, ...body.metadata, ...order });
      const presenter = new Presenter({ runtime, caller });
      return boundedPage(rows, (row) => threadOf(presenter, row, body.select));
    },
  }),
  endpoint({
    method: 'get',
    path: '/threads/:threadId',
    needs: 'read',
    isForUsers: true,
    handle: (context) => readThread(context, context.params.threadId),
  }),
  endpoint({
    method: 'patch',
    path: '/threads/:threadId',
    needs: 'submit',
    isForUsers: true,
    body: options({ metadata: metadataOption, ttl }),
    async handle({ runtime, caller, params, body }) {
      const { id, agent } = await readThreadRow({ runtime, caller }, params.threadId);
      if ((body.metadata.agent ?? agent) !== agent) throw invalid("metadata: a thread's agent cannot be changed.");
      await runtime.writer.transaction('upkeep', async (write) => {
        if ((await mergeThreadMetadata(write, id, body.metadata.metadata)) > MAX_METADATA_SIZE)
          throw invalid(`metadata: ${TOO_LARGE}`);
      });
      return readThread({ runtime, caller }, id);
    },
  }),
  endpoint({
    method: 'delete',
    path: '/threads/:threadId',
    needs: 'administer',
    writes: true,
    async handle({ runtime, caller, params, response }) {
      await eraseThread(runtime, caller, params.threadId);
      response.status(204).end();
    },
  }),
];
