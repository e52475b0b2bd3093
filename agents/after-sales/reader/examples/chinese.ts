// As in english.ts. They help only with an embedding model that knows Chinese.
import type { Examples } from '../reading.ts';

const lines = (text: string): string[] => text.trim().split(/\s+/);

export const chineseExamples: Examples = {
  query_order: lines(`
    我的订单到哪了 什么时候发货 快递怎么还没到 物流好几天没更新了 今天能送到吗 等了一个星期了还没动静
    显示签收了但我没拿到 帮我催一下 东西寄出来了吗 还要等多久`),
  apply_refund: lines('我要退款 把钱还给我 我想退货 这个不想要了 帮我取消订单 拍错了 不合适，想寄回去 别发货了'),
  refund_status: lines('退款到账了吗 我的退款进度 钱怎么还没退回来'),
  cancel_refund: lines('我不退了 撤销退款申请 我还是留着用吧'),
  refund_policy: lines('退货政策是什么 支持七天无理由吗 退货运费谁出'),
  shop_policy: lines('包邮吗 运费多少 可以寄到国外吗 一般几天能到 保修多久'),
  report_defect: lines('收到就是坏的 耳机没声音 拉链掉了 屏幕一直闪 充不进电 衣服开线了 少了一个零件 用两天就不转了'),
  exchange: lines('我要换货 能换大一码吗 给我重新发一个'),
  transfer_human: lines('转人工 我要找客服 我要投诉 客服电话是多少'),
  unknown: lines(`
    你好 在吗 谢谢 好的 你是谁 今天天气怎么样 这个多少钱 有优惠券吗 还有货吗 有别的颜色吗 推荐一款 怎么下单
    这个怎么用 是正品吗 可以分期吗 付款失败了 我要开发票 忘记密码了 注销账号 修改收货地址 东西很好，很满意`),
};
