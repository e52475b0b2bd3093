import { Stack } from '@mantine/core';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval } from '../../client/index.ts';
import { useAgentNames } from '../http/use-agents.ts';
import { useList } from '../http/use-list.ts';
import { Empty } from '../ui/empty.tsx';
import { ChoiceFilter, Filters, StatusFilter, TextFilter, useFilters } from '../ui/filters.tsx';
import { Status } from '../ui/status.tsx';
import { ApprovalList } from './approval-list.tsx';
import type { Row } from './inbox-list.tsx';

const STATUSES = ['approved', 'rejected', 'expired', 'withdrawn'] as const;

function rowOf({ summary, tool, decisions, status }: Approval): Row {
  return {
    title: summary ?? tool,
    hint: [...new Set(decisions.map(({ by }) => by))].join(', '),
    badge: <Status of={status} />,
  };
}

export function History(): ReactNode {
  const { t } = useTranslation();
  const filters = useFilters('q', 'status', 'agent');
  const list = useList<Approval>('/approvals', { status: 'settled', ...filters }, { isLive: false });
  const empty = <Empty icon={Search} title={t('inbox.noHistory')} filters={filters} />;

  return (
    <Stack>
      <Filters>
        <TextFilter name="q" label={t('common.search')} />
        <StatusFilter among={STATUSES} />
        <ChoiceFilter name="agent" label={t('common.agent')} options={useAgentNames()} />
      </Filters>
      <ApprovalList list={list} empty={empty} row={rowOf} />
    </Stack>
  );
}
