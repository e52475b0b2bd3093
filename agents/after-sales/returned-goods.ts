// Goods that must come back before their refund. A warehouse says so with an event, and staff by answering a question.
import type { Context } from 'holdpoint';
import { isOpen, type RefundCase } from './refund-history.ts';

/**
 * From one order's refunds, what became of its last parcel. One that came back for a refund that was then not paid
 * cannot be sent again, so it is `unused`. One that is `used` says nothing of the goods of another refund.
 */
export function lastParcel(history: RefundCase[]): 'none' | 'unused' | 'used' {
  const last = history.find(({ goodsReturned }) => goodsReturned);
  if (!last) return 'none';
  return isOpen(last) || last.stage === 'refunded' || last.stage === 'refund_pending' ? 'used' : 'unused';
}

interface AwaitedGoods {
  orderId: string;
  orderName: string;
  timeoutMs: number;
  /** An earlier refund has had the order's earlier events. */
  onlyNew: boolean;
}

export function awaitGoods(
  { orderId: key, orderName, ...wait }: AwaitedGoods,
  ctx: Context,
): Promise<'back' | 'not_back' | 'unclear' | 'timed_out'> {
  const question = `Have the goods of order ${orderName} come back? Answer yes once they have. No refuses the refund.`;
  return Promise.race([
    ctx.waitForEvent('return.received', { key, ...wait }).then((data) => (data === undefined ? 'timed_out' : 'back')),
    ctx.interrupt(question).then((answer) => {
      const word = JSON.stringify(answer).replace(/[\s"'.!。]/g, '');
      if (/^(?:true|yes|是)$/i.test(word)) return 'back';
      return /^(?:false|no|否)$/i.test(word) ? 'not_back' : 'unclear';
    }),
  ]);
}
