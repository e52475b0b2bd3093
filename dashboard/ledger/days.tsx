import { Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { DayTotal } from '../../client/index.ts';
import { withQuery, type Query } from '../../client/transport.ts';
import { useResource } from '../http/use-resource.ts';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { formatMoney, formatNumber } from '../ui/format.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Status } from '../ui/status.tsx';

const DAYS_SHOWN = 31;
/** Adding up reads every payment that the filters find. */
const REFRESH_MS = 15_000;

export function Days({ filters }: { filters: Query }): ReactNode {
  const { t } = useTranslation();
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const path = withQuery('/ledger/days', { ...filters, timeZone });
  const query = useResource<{ data: DayTotal[] }>(path, { isLive: true, everyMs: REFRESH_MS });
  const columns: Column<DayTotal>[] = [
    { title: t('ledger.day'), cell: ({ day }) => day },
    { title: t('ledger.currency'), cell: ({ currency }) => currency },
    { title: t('common.tool'), cell: ({ tool }) => tool },
    { title: t('common.status'), cell: ({ status }) => <Status of={status} /> },
    { title: t('ledger.count'), isNumeric: true, cell: ({ count }) => formatNumber(count) },
    { title: t('ledger.sum'), isNumeric: true, cell: (total) => <Text fw={500}>{formatMoney(total)}</Text> },
  ];

  function table({ data }: { data: DayTotal[] }): ReactNode {
    const firstLeftOut = [...new Set(data.map(({ day }) => day))][DAYS_SHOWN] ?? '';
    const shown = data.filter(({ day }) => day > firstLeftOut).map((total, index) => ({ ...total, id: String(index) }));
    if (shown.length === 0) return null;
    return (
      <>
        <Title order={2}>{t('ledger.days')}</Title>
        <Text c="dimmed">
          {t('ledger.daysHint', { timeZone })} {firstLeftOut && t('ledger.latestDays', { count: DAYS_SHOWN })}
        </Text>
        <DataTable items={shown} columns={columns} />
      </>
    );
  }
  return <Loaded query={query}>{table}</Loaded>;
}
