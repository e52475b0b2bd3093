import { Text } from '@mantine/core';
import { Activity } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useLocation } from 'react-router';
import type { RunCount } from '../../api/types.ts';
import type { ListedRun } from '../../client/index.ts';
import { useFilters } from '../http/filters.ts';
import { useAgentNames } from '../http/use-agents.ts';
import { useCount } from '../http/use-count.ts';
import { useList } from '../http/use-list.ts';
import { ThreadPanel } from '../search/thread-panel.tsx';
import { useMay } from '../shell/session.ts';
import { Empty } from '../ui/empty.tsx';
import {
  ChoiceFilter,
  Filters,
  LinkedFilter,
  PeriodFilter,
  SearchFilter,
  StatusFilter,
  TextFilter,
} from '../ui/filters.tsx';
import { formatTime, shortId } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { BulkActions, BulkReport, type Report } from './bulk-actions.tsx';
import { RunTable } from './run-table.tsx';

const STATUSES = ['queued', 'running', 'waiting', 'succeeded', 'failed', 'cancelled'] as const;

export function Component(): ReactNode {
  const { t } = useTranslation();
  const filters = useFilters('q', 'agent', 'status', 'userId', 'from', 'to', 'threadId', 'parentRunId', 'endedFrom');
  const { search } = useLocation();

  return (
    <Page title={t('section.runs')}>
      <Filters>
        <SearchFilter />
        <ChoiceFilter name="agent" label={t('common.agent')} options={useAgentNames()} />
        <StatusFilter among={STATUSES} />
        <TextFilter name="userId" label={t('common.user')} />
        <PeriodFilter />
        <LinkedFilter name="threadId" label={t('run.thread')} format={shortId} />
        <LinkedFilter name="parentRunId" label={t('run.parent')} format={shortId} />
        <LinkedFilter name="endedFrom" label={t('runs.endedFrom')} format={formatTime} />
      </Filters>
      <Runs key={search} filters={filters} />
      {filters.threadId && <ThreadPanel id={filters.threadId} />}
    </Page>
  );
}

function Runs({ filters }: { filters: Record<string, string> }): ReactNode {
  const { t } = useTranslation();
  const maySubmit = useMay('submit');
  const [ids, setIds] = useState<string[]>([]);
  const [report, setReport] = useState<Report>();
  // Rows must not move while someone is picking them.
  const isLive = ids.length === 0;
  const list = useList<ListedRun>('/runs', filters, { isLive });
  const matches = useCount<RunCount>('/runs', filters, isLive);
  const empty = <Empty icon={Activity} title={t('runs.none')} hint={t('runs.noneHint')} filters={filters} />;

  return (
    <>
      {report && <BulkReport report={report} onClose={() => setReport(undefined)} />}
      <Paged list={list} empty={empty}>
        {(runs) => (
          <>
            <Text c="dimmed" mih="1lh">
              {matches && t('runs.count', { count: matches.count })}
            </Text>
            <RunTable runs={runs} selection={maySubmit ? { ids, set: setIds } : undefined} />
            {ids.length > 0 && (
              <BulkActions
                key={ids.join()}
                chosen={runs.filter(({ id }) => ids.includes(id))}
                filters={filters}
                matches={matches}
                onReport={setReport}
                onClear={() => setIds([])}
              />
            )}
          </>
        )}
      </Paged>
    </>
  );
}
