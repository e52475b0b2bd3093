import { Button, Text, Title } from '@mantine/core';
import { Banknote, Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Payment } from '../../client/index.ts';
import { withQuery } from '../../client/transport.ts';
import { useList } from '../http/use-list.ts';
import { Copyable } from '../ui/copyable.tsx';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { Empty } from '../ui/empty.tsx';
import { Filters, PeriodFilter, StatusFilter, TextFilter, useFilters } from '../ui/filters.tsx';
import { formatMoney, formatTime } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';
import { Allowances } from './allowances.tsx';
import { Days } from './days.tsx';

export function Component(): ReactNode {
  const { t } = useTranslation();
  const filters = useFilters('tool', 'currency', 'status', 'from', 'to');
  const list = useList<Payment>('/ledger', filters);
  const columns: Column<Payment>[] = [
    { title: t('ledger.sum'), isNumeric: true, cell: (payment) => <Text fw={500}>{formatMoney(payment)}</Text> },
    { title: t('common.status'), cell: ({ status }) => <Status of={status} /> },
    { title: t('common.tool'), cell: ({ tool }) => tool },
    { title: t('ledger.sent'), cell: ({ at }) => formatTime(at) },
    {
      title: t('ledger.approvedBy'),
      cell: ({ approvedBy, byAllowance }) =>
        approvedBy.join(', ') || <Text c="dimmed">{t(byAllowance ? 'ledger.byAllowance' : 'ledger.noApproval')}</Text>,
    },
    { title: t('run.key'), cell: ({ idempotencyKey }) => <Copyable text={idempotencyKey} /> },
    { title: t('common.run'), cell: ({ runId }) => <RunLink id={runId} /> },
  ];
  const download = (
    <Button
      component="a"
      href={withQuery('/v1/ledger/export.csv', filters)}
      download
      variant="default"
      size="xs"
      leftSection={<Download size={14} />}
    >
      {t('audit.exportAs', { format: 'CSV' })}
    </Button>
  );

  return (
    <Page title={t('section.ledger')} actions={download}>
      <Allowances />
      <Title order={2}>{t('ledger.payments')}</Title>
      <Filters>
        <StatusFilter among={['paid', 'refused', 'unknown', 'undone']} />
        <TextFilter name="tool" label={t('common.tool')} />
        <TextFilter name="currency" label={t('ledger.currency')} example="USD" />
        <PeriodFilter />
      </Filters>
      <Paged
        list={list}
        empty={<Empty icon={Banknote} title={t('ledger.none')} hint={t('ledger.noneHint')} filters={filters} />}
      >
        {(payments) => (
          <DataTable items={payments.map((each) => ({ ...each, id: each.idempotencyKey }))} columns={columns} />
        )}
      </Paged>
      <Days filters={filters} />
    </Page>
  );
}
