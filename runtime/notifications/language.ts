/** Puts notices into the language that the settings name, as the dashboard does for each reader. */
import { SERVER_PHRASES } from '../../graph/server-phrases.ts';
import { translate, type Phrases } from '../../graph/translate.ts';
import { translationsOf } from '../../sdk/agent.ts';
import type { Runtime } from '../runtime.ts';

export type Say = (text: string) => string;

/** For the sentences and labels of notices themselves. */
export function ownWords({ noticeLanguage = 'en' }: Runtime): Say {
  const phrases = { ...SERVER_PHRASES[noticeLanguage], ...NOTICE_PHRASES[noticeLanguage] };
  return (text) => translate(text, phrases);
}

/** For what an agent or its tools wrote. Where its versions differ, the latest counts. */
export function agentWords({ agents, noticeLanguage = 'en' }: Runtime, name: string): Say {
  const versions = agents.all.filter((agent) => agent.name === name).toSorted((a, b) => a.version - b.version);
  const lists = [SERVER_PHRASES, ...versions.map(translationsOf)];
  const phrases = Object.assign({}, ...lists.map((list) => list[noticeLanguage])) as Phrases;
  return (text) => translate(text, phrases);
}

const NOTICE_PHRASES: Record<string, Phrases> = {
  zh: {
    ': ': '：',
    ', ': '，',
    ' or ': ' 或 ',

    'Approval needed': '待审批',
    'Reminder, approval needed': '提醒，待审批',
    'Escalated, approval needed': '已升级，待审批',
    Approved: '已批准',
    Rejected: '已拒绝',
    Expired: '已过期',
    Withdrawn: '已撤回',
    'Handed to staff': '已转人工',
    'Handoff released': '转人工已结束',
    'Outcome unknown': '结果未知',
    'Outcome recorded': '结果已记录',

    Warning: '警告',
    'This run is a fork. The original may have done this already.': '这是分叉运行，原运行可能已经执行过此操作。',
    'This run came from a backup, and may have done this already.': '此运行恢复自备份，可能已经执行过此操作。',
    'Warning, the customer wrote since': '警告，客户在申请之后又说',
    Note: '注意',
    'This takes back an earlier effect.': '此操作将撤销先前的一项操作。',
    Request: '申请',
    Customer: '客户',
    Summary: '摘要',
    Reference: '编号',
    Arguments: '参数',
    'Arguments, as edited (revision {revision})': '修改后的参数（第 {revision} 版）',
    'Approved by': '批准人',
    'Rejected by': '拒绝人',
    Comment: '备注',
    Signatures: '已批准人数',
    ' of ': '/',
    'Who may decide': '可审批者',
    '{...roles}, in {groups}': '{...roles}（属于 {groups}）',
    Expires: '到期时间',
    'It may or may not have happened. Look in the other system, then record what you find in Holdpoint.':
      '无法确定是否已执行。请到对方系统核实，再在 Holdpoint 中记录结果。',
    'It happened.': '已执行。',
    'It had not happened.': '当时未执行。',

    'Open in Holdpoint': '在 Holdpoint 中打开',
    'This is too long for Slack. Read and approve it in Holdpoint.':
      '内容过长，Slack 无法完整显示。请到 Holdpoint 查看并批准。',
    'Reason or comment': '原因或备注',
    'If you reject, say why. The customer may be told.': '如要拒绝，请说明原因。原因可能会告知客户。',
    Approve: '批准',
    Reject: '拒绝',
    'Approve this request?': '批准此申请？',
    'Reject this request?': '拒绝此申请？',
    'This has been erased from Holdpoint.': '此内容已从 Holdpoint 中清除。',
    'Go back': '返回',

    'About your click': '关于你的点击',
    'That click did not count. {...why}': '这次点击未生效。{...why}',
    'Holdpoint could not finish that, and may or may not have recorded it. Open the request to see.':
      'Holdpoint 未能完成此操作，无法确定是否已记录。请打开申请查看。',
    'Only members of this workspace can decide here.': '只有本工作区的成员才能在此审批。',
    'Slack gives no confirmed e-mail address for you. The app needs the scope users:read.email.':
      'Slack 未提供你已确认的邮箱。应用需要 users:read.email 权限。',
    'Holdpoint knows no approver {email}. {...advice}': 'Holdpoint 中没有审批人 {email}。{...advice}',
    'Sign in to Holdpoint, then click again.': '请先登录 Holdpoint，再重新点击。',
    'Ask an admin for a key with that name.': '请联系管理员以此名称创建密钥。',
    'Someone has edited this request. Read it again before you decide.': '有人修改了此申请，请重新核对后再决定。',
    'It matters who decides this call. Sign in to Holdpoint with your company account, then click again.':
      '此事项对审批人身份有要求。请先用公司账号登录 Holdpoint，再重新点击。',
    'The customer has written since. Read what they wrote before you decide.': '客户又发来了消息，请阅读后再决定。',
    'You have already decided this revision.': '你已处理过此版本。',
    'This approval is already {...status}.': '此申请{...status}。',
    approved: '已批准',
    rejected: '已拒绝',
    expired: '已过期',
    withdrawn: '已撤回',
    'This request no longer exists.': '此申请已不存在。',
  },
};
