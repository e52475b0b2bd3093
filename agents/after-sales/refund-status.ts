import type { Money } from './money.ts';
import type { Obstacle } from './rules.ts';

/** How far a refund has come. Each stage has a sentence in replies/. */
export type RefundStatus =
  | { stage: 'awaiting_approval' | 'paying' | 'rejected' | 'handed_off' | 'withdrawn' | 'failed' }
  | { stage: 'refunded' | 'refund_pending'; paid: Money }
  | { stage: 'refused'; obstacle: Obstacle };
