// What the shop's staff read of these agents, in Chinese. What customers read is in replies/.
import type { Translations } from 'holdpoint';

const REQUESTS = {
  'Refund {sum} for order {order}': '订单 {order} 退款 {sum}',
  'You can lower the amount, but not raise it or change the order or the currency.':
    '只能调低金额，不能调高，也不能更改订单或币种。',
  issue_refund: '退款',
  open_ticket: '创建工单',
  get_order: '查询订单',
  list_orders: '查询订单列表',
  get_refund: '查询退款',
  'Order id': '订单号',
  'Order number': '订单编号',
  'A currency is an ISO 4217 code, such as USD.': '币种须为 ISO 4217 代码，例如 USD。',
  Language: '语言',
  Kind: '类型',
  Summary: '摘要',
  "The ticket's id in the shop.": '该工单在商店中的编号。',
  succeeded: '成功',
  failed: '失败',
};

const FACTS = {
  Order: '订单',
  Items: '商品',
  Delivered: '送达日期',
  'Order total': '订单总额',
  'Refunded so far': '已退金额',
  'Also requested': '其他申请中的退款',
  Goods: '货物',
  'Back with the shop': '已退回商店',
  'If you reject it': '如果拒绝',
  'The customer is shown your reason': '客户会看到你填写的原因',
  pending: '待处理',
  shipped: '已发货',
  delivered: '已送达',
  cancelled: '已取消',
};

const OUTCOMES = {
  refunded: '已退款',
  refund_pending: '退款处理中',
  refund_failed: '退款失败',
  rejected: '已拒绝',
  refused: '无法退款',
  handed_off: '已转人工',
};

const REFUSALS = {
  'This customer has no order {order}.': '该客户没有订单 {order}。',
  'Order {order} can no longer be refunded.': '订单 {order} 已无法退款。',
  'Order {order} is in {currency}.': '订单 {order} 的币种是 {currency}。',
  'Order {order} was paid in {currency}.': '订单 {order} 以 {currency} 支付。',
  'Order {order} has no paymentId, so Stripe cannot refund it.': '订单 {order} 没有支付编号，Stripe 无法退款。',
  'Only {sum} is left to refund.': '可退金额只剩 {sum}。',
  'Payment {id} is in {paid}, not {currency}.': '支付 {id} 的币种是 {paid}，不是 {currency}。',
  'The unit in which Stripe counts {currency} is not known.': '无法确定 Stripe 对 {currency} 使用的计量单位。',
  'Stripe cannot refund exactly {sum}. {rule}': 'Stripe 无法按 {sum} 的精确金额退款。{rule}',
  '{shop} refused: {cause}': '{shop} 拒绝了请求：{cause}',
  'Shopify is throttling requests.': 'Shopify 正在限流。',
  'Refund {id} failed.': '退款 {id} 失败。',
  '{shop} has no order {order}.': '{shop} 中没有订单 {order}。',
  'The shop answered {status}: {answer} Check its token.': '商店返回 {status}：{answer} 请检查其令牌。',
  'The shop answered {status}: {answer}': '商店返回 {status}：{answer}',
  'Stripe answered {status}: {answer}': 'Stripe 返回 {status}：{answer}',
  'The shop did not answer: {cause}': '商店没有响应：{cause}',
  "The shop's answer could not be read. {cause}": '无法解析商店的答复。{cause}',
};

const HANDOFFS = {
  ASKED_FOR_PERSON: '客户要求转人工',
  NOT_UNDERSTOOD: '未能理解客户',
  NOT_IN_POLICIES: '商店政策未涵盖',
  REPAIR_REQUESTED: '客户申请维修',
  EXCHANGE_REQUESTED: '客户申请换货',
  SHOP_FAILED: '商店系统故障',
  SHOP_UNAVAILABLE: '商店系统不可用',
  SHOP_REFUSED: '商店拒绝了请求',
  SHOP_MISCONFIGURED: '商店配置有误',
  NOT_RETURNED: '货物未退回',
  REFUND_FAILED: '退款失败',
  REFUND_STILL_PENDING: '退款仍未完成',
  'The customer asked for a person.': '客户要求转人工。',
  'Two questions did not make the request clear.': '追问两次后仍不清楚客户的诉求。',
  "The shop's policies do not answer the customer's question.": '商店政策无法回答客户的问题。',
  'The customer asks for the repair of order {order}.': '客户申请维修订单 {order} 的商品。',
  'The customer asks for the exchange of order {order}.': '客户申请更换订单 {order} 的商品。',
  '"{node}" failed again with {code}: {...cause}': '“{node}”再次失败（{code}）：{...cause}',
  'The refund of order {order} was not paid. {...cause}': '订单 {order} 的退款未支付。{...cause}',
  'The refund of order {order} could not be paid. {code}: {...cause}':
    '订单 {order} 的退款无法支付（{code}）：{...cause}',
  'Nobody recorded within {days} days that the goods came back.': '{days} 天内无人登记货物已退回。',
  'Refund {id} cannot be followed. {...cause}': '无法跟踪退款 {id}。{...cause}',
  'The refund {...which} is still pending, and is no longer followed.': '{...which}仍在处理中，已不再跟踪。',
  'The refund {...which} failed at the payment provider. {...paid}': '{...which}在支付机构处失败。{...paid}',
  'of {sum} for order {order}': '订单 {order} 的 {sum} 退款',
  '{id} of {sum} for order {order}': '订单 {order} 的 {sum} 退款（{id}）',
  'Nothing was paid.': '未支付任何款项。',
  'Only {sum} was paid.': '仅支付了 {sum}。',
};

export const translations: Translations = { zh: { ...REQUESTS, ...FACTS, ...OUTCOMES, ...REFUSALS, ...HANDOFFS } };
