import { Title } from '@mantine/core';
import { Banknote } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Payment } from '../../client/index.ts';
import { useFilters } from '../http/filters.ts';
import { useList } from '../http/use-list.ts';
import { Empty } from '../ui/empty.tsx';
import { ExportButton } from '../ui/export-button.tsx';
import { Filters, PeriodFilter, SearchFilter, StatusFilter, TextFilter } from '../ui/filters.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { Allowances } from './allowances.tsx';
import { Days } from './days.tsx';
import { PaymentTable } from './payment-table.tsx';

export function Component(): ReactNode {
  const { t } = useTranslation();
  const filters = useFilters('q', 'tool', 'currency', 'status', 'from', 'to');
  const list = useList<Payment>('/ledger', filters);

  return (
    <Page title={t('section.ledger')} actions={<ExportButton of="/ledger" format="csv" filters={filters} />}>
      <Allowances />
      <Title order={2}>{t('ledger.payments')}</Title>
      <Filters>
        <SearchFilter />
        <StatusFilter among={['paid', 'refused', 'unknown', 'undone']} />
        <TextFilter name="tool" label={t('common.tool')} />
        <TextFilter name="currency" label={t('ledger.currency')} example="USD" />
        <PeriodFilter />
      </Filters>
      <Paged
        list={list}
        empty={<Empty icon={Banknote} title={t('ledger.none')} hint={t('ledger.noneHint')} filters={filters} />}
      >
        {(payments) => <PaymentTable payments={payments} />}
      </Paged>
      {!list.isHeld && <Days filters={filters} />}
    </Page>
  );
}
