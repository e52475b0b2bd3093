import { Text } from '@mantine/core';
import { ScrollText } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { AuditView } from '../../api/types.ts';
import { useFilters } from '../http/filters.ts';
import { useCount } from '../http/use-count.ts';
import { useList } from '../http/use-list.ts';
import { Empty } from '../ui/empty.tsx';
import { ExportButton } from '../ui/export-button.tsx';
import { Filters, LinkedFilter, PeriodFilter, SearchFilter, TextFilter } from '../ui/filters.tsx';
import { shortId } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { RecordTable } from './record-table.tsx';
import { VerificationResult, VerifyButtons, type Verified } from './verification.tsx';

export function Component(): ReactNode {
  const { t } = useTranslation();
  const filters = useFilters('q', 'runId', 'actor', 'action', 'tool', 'from', 'to');
  // One run or one order reads as a story, from its beginning.
  const order = (filters.runId ?? filters.q) ? 'asc' : 'desc';
  const list = useList<AuditView>('/audit', { ...filters, order }, { isLive: false });
  const matches = useCount('/audit', filters, false);
  const [verified, setVerified] = useState<Verified>();
  const actions = (
    <>
      <ExportButton of="/audit" format="csv" filters={filters} />
      <ExportButton of="/audit" format="jsonl" filters={filters} />
      <VerifyButtons onResult={setVerified} />
    </>
  );

  return (
    <Page title={t('section.audit')} actions={actions}>
      {verified && <VerificationResult of={verified} />}
      <Filters>
        <SearchFilter />
        <TextFilter name="action" label={t('audit.action')} example="approval.approved" />
        <TextFilter name="actor" label={t('audit.actor')} example="person:admin" />
        <TextFilter name="tool" label={t('common.tool')} />
        <PeriodFilter />
        <LinkedFilter name="runId" label={t('common.run')} format={shortId} />
      </Filters>
      <Paged list={list} empty={<Empty icon={ScrollText} title={t('audit.none')} filters={filters} />}>
        {(records) => (
          <>
            <Text c="dimmed" mih="1lh">
              {matches && t('audit.count', { count: matches.count })}
            </Text>
            <RecordTable records={records} />
          </>
        )}
      </Paged>
    </Page>
  );
}
