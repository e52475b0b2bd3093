import { z } from 'zod';
import { sentObject } from '../../engine/text-fields.ts';
import { agentOfThread, found } from '../../runtime/access/ownership.ts';
import { invalid } from '../../runtime/requests/refusal.ts';
import { lastCheckpoint } from '../../runtime/threads/checkpoints.ts';
import { updateState } from '../../runtime/threads/update-state.ts';
import type { RouteContext } from '../route.ts';
import { checkpointOption, checkpointRef, seqOf, subgraphsOption } from './checkpoint-ids.ts';
import { endpoint } from './endpoint.ts';
import { limit, options, unsupported, USER_FIRST } from './options.ts';
import { boundedPage, Presenter, type Values } from './presenter.ts';
import { requireLastCheckpoint, readThreadRow, stateAt, writtenValues } from './thread-state.ts';

interface Checkpoints {
  /** The number of a checkpoint of the thread. With no id, that of its last. */
  seqOf(checkpointId?: string): number;
  stateAt: (seq: number) => Promise<Values>;
}

async function checkpointsOf(context: RouteContext<'threadId'>): Promise<Checkpoints> {
  const thread = await readThreadRow(context, context.params.threadId);
  const last = await lastCheckpoint(context.runtime.db, thread.id);
  const presenter = new Presenter(context);
  return {
    seqOf(checkpointId) {
      const seq = checkpointId === undefined ? last : seqOf(thread.id, checkpointId);
      return found(seq !== undefined && seq <= last ? seq : null, 'checkpoint');
    },
    stateAt: (seq) => stateAt(presenter, thread, { seq, last }),
  };
}

async function readState(context: RouteContext<'threadId'>, id?: string): Promise<Values> {
  const checkpoints = await checkpointsOf(context);
  return checkpoints.stateAt(checkpoints.seqOf(id));
}

const reading = { subgraphs: subgraphsOption, select: unsupported('A state is read whole.') };
/** A checkpoint's id, a config that holds it, or the checkpoint itself. */
const place = z.union([
  z.string(),
  options({ configurable: checkpointOption }).transform(({ configurable }) => configurable.checkpoint_id),
  checkpointOption.transform(({ checkpoint_id }) => checkpoint_id),
]);

export const stateRoutes = [
  endpoint({
    method: 'get',
    path: '/threads/:threadId/state',
    needs: 'read',
    isForUsers: true,
    query: options(reading),
    handle: (context) => readState(context),
  }),
  endpoint({
    method: 'get',
    path: '/threads/:threadId/state/:checkpointId',
    needs: 'read',
    isForUsers: true,
    query: options(reading),
    handle: (context) => readState(context, context.params.checkpointId),
  }),
  endpoint({
    method: 'post',
    path: '/threads/:threadId/state/checkpoint',
    needs: 'read',
    isForUsers: true,
    body: options({ ...reading, checkpoint: checkpointOption }),
    handle: (context) => readState(context, context.body.checkpoint.checkpoint_id),
  }),
  endpoint({
    method: 'post',
    path: '/threads/:threadId/history',
    needs: 'read',
    isForUsers: true,
    body: options({
      limit: limit(1000),
      before: place.optional(),
      checkpoint: checkpointOption.optional(),
      metadata: unsupported('Checkpoints cannot be searched.'),
      select: reading.select,
    }),
    async handle(context) {
      const { before, checkpoint, limit: most } = context.body;
      const checkpoints = await checkpointsOf(context);
      const only = checkpoint?.checkpoint_id;
      const newest = checkpoints.seqOf(only);
      const first = before === undefined ? newest : Math.min(newest, checkpoints.seqOf(before) - 1);
      const seqs = Array.from({ length: Math.min(most, first) }, (_, back) => first - back);
      return boundedPage(only === undefined ? seqs : seqs.filter((seq) => seq === newest), checkpoints.stateAt);
    },
  }),
  endpoint({
    method: 'post',
    path: '/threads/:threadId/state',
    needs: 'submit',
    body: options({
      values: sentObject,
      checkpoint: checkpointOption.optional(),
      checkpoint_id: z.string().optional(),
      as_node: unsupported("An update is recorded as its sender's, and cannot stand in for a node."),
    }),
    async handle({ runtime, limits, caller, params, body, signal }) {
      const thread = await readThreadRow({ runtime, caller }, params.threadId);
      const threadId = thread.id;
      await requireLastCheckpoint(runtime, threadId, body);
      const target = { agent: agentOfThread(thread), threadId };
      // The update would settle that the thread has no user, and the agent could then never run on it.
      if (thread.userId === null && runtime.agents.latest(target.agent).definition.requiresUser)
        throw invalid(`Agent "${target.agent}" needs a user, and the thread has none. Instead, ${USER_FIRST}`);
      const values = await writtenValues(new Presenter({ runtime, caller }), target, body.values);
      await limits.admitRun(caller);
      const checkpoint = checkpointRef(threadId, await updateState(runtime, caller, { threadId, values }, signal));
      // The SDK's types promise a config.
      return { checkpoint, configurable: checkpoint };
    },
  }),
];
