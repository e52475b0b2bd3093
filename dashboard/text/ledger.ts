import type { Translation } from './translation.ts';

export const en = {
  ledger: {
    payments: 'Payments',
    days: 'By day',
    daysHint: 'Days are those of {{timeZone}}.',
    latestDays: 'These are the latest {{count}} days with payments. Set a period to see others.',
    day: 'Day',
    sent: 'Sent',
    sum: 'Sum',
    count: 'Payments',
    currency: 'Currency',
    approvedBy: 'Approved by',
    byAllowance: 'The allowance',
    noApproval: 'None was needed',
    none: 'No payments yet',
    noneHint: 'Each call of a tool that declares “money” appears here once it is sent.',
  },
  allowance: {
    title: 'Allowances',
    one: 'Allowance',
    terms: 'Up to {{each}} at a time, and {{total}} within {{period}}.',
    termsByKey: 'Up to {{each}} at a time, and {{total}} for each key within {{period}}.',
    used: '{{used}} used',
    noKey: 'No key, or erased',
    suspended: 'Suspended',
    suspendedBy: {
      staff: 'Every call asks for an approval until an admin resumes it.',
      restore:
        'The database came from a backup, which may lack some of what was used. Every call asks for an approval for one period, or until an admin resumes it.',
    },
    suspend: 'Suspend',
    suspendHint: 'From now on, every call of this tool asks for an approval.',
    resume: 'Resume',
    resumeHint: 'Small sums go through again with no person. Requests that are pending still need a decision.',
  },
};

export const zh: Translation<typeof en> = {
  ledger: {
    payments: '付款明细',
    days: '按日汇总',
    daysHint: '日期按 {{timeZone}} 时区计算。',
    latestDays: '仅显示最近 {{count}} 个有付款的日期，设置时间范围可查看其他日期。',
    day: '日期',
    sent: '发出时间',
    sum: '金额',
    count: '笔数',
    currency: '币种',
    approvedBy: '批准人',
    byAllowance: '免审额度',
    noApproval: '无需审批',
    none: '还没有付款',
    noneHint: '声明了“money”的工具，每次调用发出后都会显示在这里。',
  },
  allowance: {
    title: '免审额度',
    one: '免审额度',
    terms: '单笔最多 {{each}}，{{period}}内合计最多 {{total}}。',
    termsByKey: '单笔最多 {{each}}，每个键在{{period}}内合计最多 {{total}}。',
    used: '已用 {{used}}',
    noKey: '无键或已删除',
    suspended: '已暂停',
    suspendedBy: {
      staff: '在管理员恢复之前，每次调用都需要审批。',
      restore: '数据库已从备份恢复，已用额度可能不完整。在一个周期内，或在管理员恢复之前，每次调用都需要审批。',
    },
    suspend: '暂停',
    suspendHint: '从现在起，此工具的每次调用都需要审批。',
    resume: '恢复',
    resumeHint: '小额付款将重新免审放行，已在等待的申请仍需人工处理。',
  },
};
