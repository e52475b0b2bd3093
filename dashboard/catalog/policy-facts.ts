import { t } from 'i18next';
import type { AgentView } from '../../api/types.ts';
import type { Approval } from '../../client/index.ts';
import { formatDuration, formatMoney } from '../ui/format.ts';
import type { Fact } from '../ui/values.tsx';

type Tool = AgentView['tools'][number];

const durationOf = (ms: number | null): string | null => (ms === null ? null : formatDuration(ms));
const sumsOf = (sums: Record<string, number>): string =>
  Object.entries(sums)
    .map(([currency, amount]) => formatMoney({ currency, amount }))
    .join(', ');

const rolesOf = (roles: string[]): string => roles.map((role) => t(`role.${role as 'admin' | 'approver'}`)).join(', ');

function termsOf({ summary, required, roles, groups, createdAt, expiresAt }: Approval): string {
  const lines = [
    summary,
    `${t('policy.approvers')}: ${required} (${[rolesOf(roles), ...groups].join(' · ')})`,
    expiresAt && `${t('policy.expire')}: ${formatDuration(Date.parse(expiresAt) - Date.parse(createdAt))}`,
  ];
  return lines.filter(Boolean).join('\n');
}

export function approvalFacts({ effect, isGated, approval, allowance }: Tool, latest: Approval | undefined): Fact[] {
  const allowed: Fact = [
    t('allowance.one'),
    allowance &&
      t('allowance.terms', {
        each: sumsOf(allowance.each),
        total: sumsOf(allowance.total),
        period: formatDuration(allowance.perMs),
      }),
  ];
  if (!isGated) return [[t('policy.approvers'), effect && t('policy.nobody')], allowed];
  if (!approval)
    return [[t('policy.approvers'), t('policy.byCall')], [t('policy.latest'), latest && termsOf(latest)], allowed];
  return [
    [t('policy.approvers'), approval.approvers],
    [t('policy.roles'), rolesOf(approval.roles)],
    [t('policy.groups'), approval.groups.join(', ') || null],
    [t('policy.requester'), t(approval.requesterMayApprove ? 'common.yes' : 'common.no')],
    [t('policy.edits'), t(`policy.editable.${approval.editable}`)],
    [t('policy.remind'), durationOf(approval.remindMs)],
    [t('policy.escalate'), durationOf(approval.escalateMs)],
    [t('policy.expire'), durationOf(approval.expiresMs)],
    allowed,
  ];
}

export function limitFacts(tool: Tool): Fact[] {
  const { rateLimit, breaker } = tool;
  return [
    [t('policy.timeout'), durationOf(tool.timeoutMs)],
    [t('run.attempts'), tool.attempts],
    [t('policy.lock'), tool.hasLock && t('common.yes')],
    [t('policy.concurrency'), tool.concurrency],
    [t('policy.rate'), rateLimit && `${rateLimit.calls} / ${formatDuration(rateLimit.perMs)}`],
    [
      t('policy.breaker'),
      breaker && t('policy.opens', { failures: breaker.failures, time: formatDuration(breaker.cooldownMs) }),
    ],
    [t('run.cache'), durationOf(tool.cacheMs)],
    [t('agents.backup'), tool.backup],
    [t('undo.step'), tool.undo],
    [t('agents.fallback'), tool.hasFallback && t('common.yes')],
  ];
}
