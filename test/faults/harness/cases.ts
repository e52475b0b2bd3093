// What is asked for each order, and what the people involved remember having done about it.
import type { Order } from 'holdpoint/agents';
import type { Dice } from './dice.ts';

/** Four orders in ten cost this much, and a third of any order is less. */
export const TWO_APPROVERS_FROM = 7000;

/** What the approvers do. An approval that is ignored expires. */
export type Intent = 'approve' | 'reject' | 'ignore' | 'lower' | 'sign, then lower' | 'lower further' | 'try to raise';

export interface Request {
  /** A `delegate` starts a `payout` as its child. */
  agent: 'refund' | 'payout' | 'delegate';
  intent: Intent;
  /** What the approvers do if the run came from a backup. They need not decide as they did before. */
  intentAfterRestore: Intent;
  /** Only the key keeps a part from being paid twice. A whole order has nothing left to refund. */
  isPartial: boolean;
  /** Of a payout: it is sent at most once, since the shop cannot recognise a repeat. */
  isWire: boolean;
  /** Of a payout: each release changes its sum. */
  isRepriced: boolean;
}

export interface Case extends Request {
  order: Order;
  /** Absent once a restore has lost the run, until it is submitted again. */
  run?: { id: string; acceptedAt: number } | undefined;
  /** When its client last had nothing more to do. */
  leftAt?: number;
  /** Each approval that a person sent, also those that a restore lost, with the arguments that they read or wrote. */
  signatures: { approvalId: string; by: string; args: unknown }[];
  /** The questions that were answered since the last restore. */
  answered: string[];
  /** Whether the last decision on its run was to approve. */
  isApproved: boolean;
  isForbiddenEditAccepted: boolean;
  /** A restore took the run back, or lost it. */
  isRewound: boolean;
  isResubmitted: boolean;
  /** Staff said that a send which was cut short had not happened. */
  isNeverSent: boolean;
  /** The effect that staff were asked about with no fault to explain it. */
  needlessQuestion?: string;
}

const times = <Item>(count: number, item: Item) => Array<Item>(count).fill(item);

const AGENTS = [...times(17, 'refund' as const), 'payout', 'payout', 'delegate'] as const;
const PAYOUT_INTENTS: Intent[] = [...times<Intent>(8, 'approve'), 'try to raise', 'reject'];
const REFUND_INTENTS: Intent[] = [
  ...times<Intent>(5, 'approve'),
  'lower',
  'sign, then lower',
  'try to raise',
  'reject',
  'ignore',
];

export function drawCase(order: Order, dice: Dice, fixed: Partial<Request> = {}): Case {
  const agent = fixed.agent ?? dice.pick(AGENTS);
  const intent = fixed.intent ?? dice.pick(agent === 'refund' ? REFUND_INTENTS : PAYOUT_INTENTS);
  return {
    agent,
    intent,
    intentAfterRestore: dice.pick([intent, 'approve', 'reject', agent === 'refund' ? 'lower further' : intent]),
    isPartial: dice.pick([true, false, false]),
    isWire: agent !== 'refund' && dice.pick([true, false]),
    isRepriced: agent !== 'refund' && dice.pick([true, false]),
    ...fixed,
    order,
    signatures: [],
    answered: [],
    isApproved: false,
    isForbiddenEditAccepted: false,
    isRewound: false,
    isResubmitted: false,
    isNeverSent: false,
  };
}

const amountAsked = ({ order, isPartial }: Case) => (isPartial ? Math.floor(order.total / 2) : order.total);

export const approversNeeded = (each: Case) =>
  each.agent === 'refund' && amountAsked(each) >= TWO_APPROVERS_FROM ? 2 : 1;

export function submissionOf(each: Case) {
  const { agent, order, intent, isPartial, isWire, isRepriced } = each;
  const amount = amountAsked(each);
  const details =
    agent === 'refund' ? { reason: intent, ...(isPartial && { amount }) } : { amount, isWire, isRepriced };
  return { agent, userId: order.customerId, input: { orderId: order.id, ...details } };
}
