import type { Order } from 'holdpoint/agents';
import type { RunView } from '../../../api/types.ts';
import { unlessDone } from '../rig/member.ts';
import type { Cluster } from './cluster.ts';
import type { Dice } from './dice.ts';

/** What the approver does. An approval that is ignored expires. */
const INTENTS = [...Array<'approve'>(8).fill('approve'), 'reject', 'ignore'] as const;

/** What the client knows of a run that was accepted. */
export interface Case {
  runId: string;
  order: Order;
  /** Whether the client sent an approval for it. */
  isApproved: boolean;
}

/** Asks for an order's refund, and decides its approval. It does not wait for the payment. */
export async function requestRefund({ ask }: Cluster, order: Order, dice: Dice, patienceMs: number): Promise<Case> {
  const intent = dice.pick(INTENTS);
  const submission = { agent: 'refund', userId: order.customerId, input: { orderId: order.id, reason: intent } };
  let run = await ask((api) => api.submit(submission, { 'idempotency-key': order.id }));
  const runId = run.id;
  if (intent === 'ignore') return { runId, order, isApproved: false };

  const deadline = performance.now() + patienceMs;
  while ((run.status === 'queued' || run.status === 'running') && performance.now() < deadline)
    run = await ask((api) => api.get<RunView>(`/v1/runs/${runId}?wait=5`));
  const approvalId = run.waitingFor.find(({ kind }) => kind === 'approval')?.id;
  if (approvalId) await ask((api) => api.decide(approvalId, intent)).catch(unlessDone);
  return { runId, order, isApproved: approvalId !== undefined && intent === 'approve' };
}
