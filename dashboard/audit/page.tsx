import { Button, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Download, ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { AuditView, Verification } from '../../api/types.ts';
import { withQuery } from '../../client/transport.ts';
import { transport } from '../http/client.ts';
import { useList } from '../http/use-list.ts';
import { useMay } from '../shell/session.ts';
import { Collapsible } from '../ui/collapsible.tsx';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { Empty } from '../ui/empty.tsx';
import { notifyFailure } from '../ui/failure.tsx';
import { Filters, PeriodFilter, TextFilter, useFilters } from '../ui/filters.tsx';
import { formatTime } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Json } from '../ui/values.tsx';
import { VerificationResult } from './verification-result.tsx';

/** A verification reads the whole trail, which takes up to a minute for each million records. */
const VERIFY_MS = 3_600_000;

export function Component(): ReactNode {
  const { t } = useTranslation();
  const mayVerify = useMay('operate');
  const filters = useFilters('runId', 'actor', 'action', 'tool', 'from', 'to');
  // One run reads as a story, from its beginning.
  const list = useList<AuditView>('/audit', { ...filters, order: filters.runId ? 'asc' : 'desc' }, { isLive: false });
  const verify = useMutation({
    mutationFn: () =>
      transport.json<Verification>({ method: 'GET', path: '/audit/verification', timeoutMs: VERIFY_MS }),
    onError: notifyFailure,
  });
  const columns: Column<AuditView>[] = [
    { title: t('audit.action'), cell: ({ action }) => <Text fw={500}>{action}</Text> },
    { title: t('audit.actor'), cell: ({ actor }) => actor },
    { title: t('audit.time'), cell: ({ at }) => formatTime(at) },
    {
      title: t('common.run'),
      cell: ({ runId, isPost, isErased }) =>
        isErased ? t('audit.erased') : runId && !isPost && <RunLink id={runId} />,
    },
    {
      title: t('common.details'),
      head: null,
      width: '30%',
      cell: ({ detail }) =>
        Object.keys(detail).length > 0 && (
          <Collapsible label={t('common.details')}>
            <Json value={detail} />
          </Collapsible>
        ),
    },
  ];
  const actions = (
    <>
      {['csv', 'jsonl'].map((format) => (
        <Button
          key={format}
          component="a"
          href={withQuery(`/v1/audit/export.${format}`, filters)}
          download
          variant="default"
          size="xs"
          leftSection={<Download size={14} />}
        >
          {t('audit.exportAs', { format: format.toUpperCase() })}
        </Button>
      ))}
      {mayVerify && (
        <Button size="xs" loading={verify.isPending} onClick={() => verify.mutate()}>
          {t('audit.verify')}
        </Button>
      )}
    </>
  );

  return (
    <Page title={t('section.audit')} actions={actions}>
      {verify.data && <VerificationResult of={verify.data} />}
      <Filters>
        <TextFilter name="action" label={t('audit.action')} example="approval.approved" />
        <TextFilter name="actor" label={t('audit.actor')} example="person:admin" />
        <TextFilter name="tool" label={t('common.tool')} />
        <TextFilter name="runId" label={t('runs.id')} isId />
        <PeriodFilter />
      </Filters>
      <Paged list={list} empty={<Empty icon={ScrollText} title={t('audit.none')} filters={filters} />}>
        {(records) => <DataTable items={records} columns={columns} />}
      </Paged>
    </Page>
  );
}
