// Every reply is a fixed sentence, filled in from facts. A model writes none of it, and only code words a sum.
import Mustache from 'mustache';
import { formatMoney, type Money } from '../money.ts';
import { baseLanguage } from '../reader/language.ts';
import type { RefundStatus } from '../refund-status.ts';
import type { Obstacle, ReturnFirst } from '../rules.ts';
import { nameOf, type Order } from '../shop/shop.ts';
import { chinese } from './chinese.ts';
import { english, type Sentences } from './english.ts';
import type { ReplyOverrides } from './overrides.ts';

interface Facts {
  /** As the customer knows it. */
  order?: string;
  sum?: Money;
  reason?: Obstacle;
  [other: string]: string | Money | undefined;
}

const ORDER_SENTENCES = {
  pending: 'orderPending',
  shipped: 'orderShipped',
  delivered: 'orderDelivered',
  cancelled: 'orderCancelled',
} as const;

const REFUND_SENTENCES: Record<RefundStatus['stage'], keyof Sentences> = {
  awaiting_return: 'refundAwaitsReturn',
  awaiting_approval: 'refundOpen',
  paying: 'refundPaying',
  refunded: 'refundPaid',
  refund_pending: 'refundPending',
  partly_refunded: 'refundPartlyPaid',
  refund_failed: 'refundFailed',
  rejected: 'refundRejected',
  refused: 'refundRefused',
  handed_off: 'refundHandedOff',
  cancelled: 'refundCancelled',
  failed: 'refundNotProcessed',
};

/** The shop may owe money for such an order all the same, which only a person can tell. */
const STAFF_CAN_LIFT: readonly Obstacle[] = ['CANCELLED', 'IN_TRANSIT', 'UNDATED'];

/** What the shop says, in one language. A sentence that the language lacks is said in English. */
export class Replies {
  readonly #sentences: Sentences;
  /** These languages put no space between sentences. */
  readonly #isUnspaced: boolean;

  constructor(
    private readonly language: string,
    overrides: ReplyOverrides,
    private readonly rules: { returnDays: number; returnFirst?: ReturnFirst | undefined },
  ) {
    const base = baseLanguage(language);
    this.#sentences = { ...(base === 'zh' ? chinese : english), ...overrides[base], ...overrides[language] };
    this.#isUnspaced = base === 'zh' || base === 'ja';
  }

  sentence(name: keyof Sentences, { sum, reason, ...facts }: Facts = {}): string {
    const view = {
      ...facts,
      days: this.rules.returnDays,
      ...(sum && { sum: formatMoney(sum, this.language), currency: sum.currency }),
      ...(reason && { reason: this.sentence(reason) }),
    };
    // A reply is plain text, so nothing is escaped.
    return Mustache.render(this.#sentences[name], view, {}, { escape: String });
  }

  get answers(): Record<'yes' | 'no', string[]> {
    return { yes: this.#sentences.yes.split(/[,，、]/), no: this.#sentences.no.split(/[,，、]/) };
  }

  join(sentences: string[]): string {
    return sentences.join(this.#isUnspaced ? '' : ' ');
  }

  askOrder(choices: string[]): string {
    if (choices.length === 0) return this.sentence('askOrder');
    return this.sentence('askWhichOrder', { choices: choices.join(this.#isUnspaced ? '；' : '; ') });
  }

  orderStatus(order: Order): string {
    const { status, deliveredAt, refunded, currency } = order;
    const name = status === 'delivered' && deliveredAt ? 'orderDeliveredOn' : ORDER_SENTENCES[status];
    const refunds = refunded > 0 ? [this.sentence('refundsSoFar', { sum: { amount: refunded, currency } })] : [];
    return this.join([this.sentence(name, { order: nameOf(order), date: deliveredAt?.slice(0, 10) }), ...refunds]);
  }

  refundStatus(order: string, status: RefundStatus): string {
    const sentence = this.sentence(REFUND_SENTENCES[status.stage], {
      order,
      ...('paid' in status && { sum: status.paid }),
      ...('obstacle' in status && { reason: status.obstacle }),
    });
    return this.join([sentence, ...this.#particularsOf(status)]);
  }

  #particularsOf(status: RefundStatus): string[] {
    const address = this.rules.returnFirst?.address;
    if (status.stage === 'awaiting_return' && address) return [this.sentence('returnAddress', { address })];
    if (status.stage === 'rejected' && status.comment)
      return [this.sentence('rejectionReason', { comment: status.comment })];
    return status.stage === 'refused' && STAFF_CAN_LIFT.includes(status.obstacle)
      ? [this.sentence('staffCanHelp')]
      : [];
  }
}
