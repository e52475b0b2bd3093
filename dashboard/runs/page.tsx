import { Activity, Search } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useLocation } from 'react-router';
import type { ListedRun, Run } from '../../client/index.ts';
import { hasStatus } from '../http/client.ts';
import { useAgentNames } from '../http/use-agents.ts';
import { useList } from '../http/use-list.ts';
import { useResource } from '../http/use-resource.ts';
import { useMay } from '../shell/session.ts';
import { Empty } from '../ui/empty.tsx';
import { ChoiceFilter, Filters, PeriodFilter, StatusFilter, TextFilter, useFilters } from '../ui/filters.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { BulkActions } from './bulk-actions.tsx';
import { RunTable } from './run-table.tsx';

const STATUSES = ['queued', 'running', 'waiting', 'succeeded', 'failed', 'cancelled'] as const;

export function Component(): ReactNode {
  const { t } = useTranslation();
  const { runId, ...filters } = useFilters('runId', 'agent', 'status', 'userId', 'threadId', 'from', 'to');
  const { search } = useLocation();

  return (
    <Page title={t('section.runs')}>
      <Filters>
        <ChoiceFilter name="agent" label={t('common.agent')} options={useAgentNames()} />
        <StatusFilter among={STATUSES} />
        <TextFilter name="userId" label={t('common.user')} />
        <TextFilter name="threadId" label={t('runs.thread')} isId />
        <TextFilter name="runId" label={t('runs.id')} isId />
        <PeriodFilter />
      </Filters>
      {runId ? <OneRun id={runId.trim()} /> : <ManyRuns key={search} filters={filters} />}
    </Page>
  );
}

function OneRun({ id }: { id: string }): ReactNode {
  const { t } = useTranslation();
  const query = useResource<Run>(id && `/runs/${encodeURIComponent(id)}`, {
    isLive: ({ finishedAt }) => !finishedAt,
  });
  if (!id || hasStatus(query.error, 404)) return <Empty icon={Search} title={t('common.noMatch')} />;
  return <Loaded query={query}>{(run) => <RunTable runs={[run]} />}</Loaded>;
}

function ManyRuns({ filters }: { filters: Record<string, string> }): ReactNode {
  const { t } = useTranslation();
  const maySubmit = useMay('submit');
  const [ids, setIds] = useState<string[]>([]);
  // Rows must not move while someone is picking them.
  const list = useList<ListedRun>('/runs', filters, { isLive: ids.length === 0 });
  const empty = <Empty icon={Activity} title={t('runs.none')} hint={t('runs.noneHint')} filters={filters} />;

  return (
    <Paged list={list} empty={empty}>
      {(runs) => (
        <>
          <RunTable runs={runs} selection={maySubmit ? { ids, set: setIds } : undefined} />
          {ids.length > 0 && (
            <BulkActions runs={runs.filter(({ id }) => ids.includes(id))} onClear={() => setIds([])} />
          )}
        </>
      )}
    </Paged>
  );
}
