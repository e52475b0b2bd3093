import { z } from 'zod';
import { agentOfThread, findThread, type Access } from '../access/ownership.ts';
import { time, values, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { lastCheckpoint } from './checkpoints.ts';

export const threadSchema = z.object({
  id: z.string(),
  agent: z.string(),
  version: z.int().describe('Of the agent that last wrote the state.'),
  userId: z.string().nullable(),
  key: z.string().nullable(),
  handoffId: z.string().nullable().describe('Set while the thread is with staff.'),
  state: values,
  createdAt: time,
});

export type ThreadView = z.infer<typeof threadSchema>;

export async function readThread({ db, states }: Runtime, access: Access, threadId: string): Promise<ThreadView> {
  const { id, ...thread } = await findThread(db, access, threadId);
  const { state, version } = await states.at(id, await lastCheckpoint(db, id));
  const handoff = await db.handoff.findFirst({ where: { threadId: id, releasedAt: null }, select: { id: true } });
  const known = { agent: agentOfThread(thread), version: version || thread.version, handoffId: handoff?.id ?? null };
  return viewOf(threadSchema, { ...thread, ...known, id, state });
}
