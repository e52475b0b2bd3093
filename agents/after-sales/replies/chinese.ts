import { formatMoney, type Money } from '../money.ts';
import type { Obstacle } from '../rules.ts';
import type { english } from './english.ts';

const money = (sum: Money): string => formatMoney(sum, 'zh');

function because(obstacle: Obstacle, returnDays: number): string {
  return {
    NOT_FOUND: '您的账户下没有这个订单',
    FULLY_REFUNDED: '该订单已全额退款',
    CANCELLED: '该订单已取消',
    IN_TRANSIT: '商品正在运送途中，请签收后再申请',
    NOT_DELIVERED: '商品尚未送达',
    TOO_LATE: `签收已超过 ${returnDays} 天`,
    UNDATED: '查不到签收日期',
    TOO_MUCH: '申请金额超过了剩余可退金额',
    WRONG_CURRENCY: '币种与付款时不一致',
    SHOP_REFUSED: '支付系统拒绝了这笔退款',
  }[obstacle];
}

export const chinese: typeof english = {
  askWish: '我可以帮您查询订单，或处理退款、换货和商品质量问题。请问您需要什么帮助？',
  askOrder: (choices) => (choices.length > 0 ? `请问是哪个订单：${choices.join('；')}？` : '请问订单号是多少？'),
  suggestOrder: (choice) => `您说的是订单 ${choice} 吗？`,
  orderNotFound: (id) => `您的账户下没有找到订单 ${id}。`,
  askAmount: (id, left) =>
    `无法按这个金额退款。订单 ${id} 以 ${left.currency} 支付，最多可退 ${money(left)}。请问您要退多少？`,
  askRemedy: (id) => `很抱歉给您带来不便。订单 ${id} 您希望退款还是换货？`,
  confirmRefund: (id, sum) =>
    `要为订单 ${id} 申请退款 ${money(sum)} 吗？请回复“是”或“否”，也可以告诉我一个更小的金额。`,
  confirmExchange: (id) => `要为订单 ${id} 申请换货吗？`,
  confirmWithdrawal: (id) => `要撤回订单 ${id} 的退款申请吗？`,
  tooLong: (limit) => `这条消息太长，我无法处理。请缩短到 ${limit} 字以内再发送。`,
  dropped: '好的，那就不办理了。',
  courtesy: { thanks: '不客气。', farewell: '再见，祝您生活愉快。', approval: '好的，有需要请随时联系我。' },

  orderStatus({ id, status, deliveredAt, refunded, currency }) {
    const state = {
      pending: '尚未发货',
      shipped: '已发货，正在运送途中',
      delivered: deliveredAt ? `已于 ${deliveredAt.slice(0, 10)} 签收` : '已签收',
      cancelled: '已取消',
    }[status];
    return `订单 ${id} ${state}。${refunded > 0 ? `累计退款 ${money({ amount: refunded, currency })}。` : ''}`;
  },
  policy: (returnDays) =>
    `订单在发货前或签收后 ${returnDays} 天内可以退款。商品有质量问题的，${returnDays} 天内可退款或换货，之后可以申请维修。每笔退款都需要人工审核。`,

  capped: (left) => `最多可退 ${money(left)}。`,
  refundRequested: (id, sum) => `已为订单 ${id} 提交 ${money(sum)} 的退款申请，需要人工审核，结果会在这里通知您。`,
  noRefund: (id) => `没有查到您${id ? `对订单 ${id} ` : ''}的退款申请。`,
  tooLateToWithdraw: (id) => `订单 ${id} 的退款申请已无法撤回。`,
  refundStatus(id, status, returnDays) {
    switch (status.stage) {
      case 'awaiting_approval':
        return `订单 ${id} 的退款申请正在处理中，尚未退款，人工审核通过后即会退款。`;
      case 'paying':
        return `订单 ${id} 的退款已通过审核，正在等待支付结果。`;
      case 'refunded':
        return `订单 ${id} 已退款 ${money(status.paid)}。`;
      case 'refund_pending':
        return `订单 ${id} 的退款 ${money(status.paid)} 已通过审核并提交给支付机构，对方尚未确认完成。`;
      case 'rejected':
        return `订单 ${id} 的退款申请未通过审核，没有退款。`;
      case 'refused':
        return `订单 ${id} 无法退款：${because(status.obstacle, returnDays)}。`;
      case 'handed_off':
        return `订单 ${id} 尚未退款，已转交人工客服跟进。`;
      case 'withdrawn':
        return `订单 ${id} 的退款申请已撤回，没有退款。`;
      case 'failed':
        return `订单 ${id} 的退款申请未能处理，没有退款，您可以重新申请。`;
    }
  },

  cannotExchange: (id, obstacle, returnDays) => `订单 ${id} 无法换货：${because(obstacle, returnDays)}。`,
  withdrawBeforeExchange: (id) => `订单 ${id} 有一笔退款申请正在处理。如需换货，请先撤回退款申请。`,
  ticket: (kind, id, ticketId) =>
    `订单 ${id} 的${kind === 'repair' ? '维修' : '换货'}工单号是 ${ticketId}，客服会跟进处理。`,

  shopDown: '订单系统暂时无法访问，这次没能为您办理，请过几分钟再试。',
  handedOff: '已为您转接人工客服，客服会在这里回复您。',
  unfinished: '抱歉，您的请求没能处理完。您可以向我询问进度，或者转人工客服。',
};
