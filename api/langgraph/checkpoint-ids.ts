import { z } from 'zod';
import { options, unsupported } from './options.ts';

export interface CheckpointRef {
  thread_id: string;
  checkpoint_ns: '';
  checkpoint_id: string;
  checkpoint_map: null;
}

const NESTED = 'A nested graph runs within one step, and has no checkpoints of its own.';

export const checkpointOption = options({
  thread_id: z.string().optional(),
  checkpoint_id: z.string().optional(),
  checkpoint_ns: z.literal('', NESTED).optional(),
  checkpoint_map: unsupported(NESTED),
});

export const subgraphsOption = unsupported(NESTED);

/** A checkpoint's id is its thread's with the number as the last group: a UUID, which sorts as `useStream` expects. */
const GROUP_AT = 24;

export function checkpointRef(threadId: string, seq: number): CheckpointRef {
  const id = threadId.slice(0, GROUP_AT) + String(seq).padStart(12, '0');
  return { thread_id: threadId, checkpoint_ns: '', checkpoint_id: id, checkpoint_map: null };
}

/** Undefined if it is not an id of this thread's. */
export function seqOf(threadId: string, checkpointId: string): number | undefined {
  const seq = Number(checkpointId.slice(GROUP_AT));
  return z.int32().positive().safeParse(seq).success && checkpointRef(threadId, seq).checkpoint_id === checkpointId
    ? seq
    : undefined;
}
