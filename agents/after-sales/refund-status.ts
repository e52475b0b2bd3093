import type { Money } from './money.ts';
import type { Obstacle } from './rules.ts';

/** How far a refund has come. Each stage has a sentence in replies/. */
export type RefundStatus =
  | { stage: 'awaiting_return' | 'awaiting_approval' | 'paying' }
  | { stage: 'rejected'; comment: string | null }
  | { stage: 'handed_off' | 'cancelled' | 'failed' | 'refund_failed' }
  | { stage: 'refunded' | 'refund_pending' | 'partly_refunded'; paid: Money }
  | { stage: 'refused'; obstacle: Obstacle };
