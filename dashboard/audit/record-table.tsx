import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { AuditView } from '../../api/types.ts';
import { Actor } from '../ui/actor.tsx';
import { Collapsible } from '../ui/collapsible.tsx';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { formatMoney, formatTime } from '../ui/format.ts';
import { RunLink } from '../ui/run-link.tsx';
import { Json } from '../ui/values.tsx';

export function RecordTable({ records }: { records: AuditView[] }): ReactNode {
  const { t } = useTranslation();
  const columns: Column<AuditView>[] = [
    { title: t('audit.record'), width: '1%', isNumeric: true, cell: ({ id }) => <Text c="dimmed">{id}</Text> },
    { title: t('audit.action'), cell: ({ action }) => <Text fw={500}>{action}</Text> },
    {
      title: t('audit.actor'),
      cell: ({ actor, action, userId }) => <Actor name={actor} forUser={action === 'run.submitted' ? userId : null} />,
    },
    { title: t('audit.time'), cell: ({ at }) => formatTime(at) },
    {
      title: t('common.run'),
      cell: ({ runId, isPost, isErased }) =>
        isErased ? t('audit.erased') : runId && !isPost && <RunLink id={runId} />,
    },
    {
      title: t('common.details'),
      width: '34%',
      cell: ({ detail }) =>
        Object.keys(detail).length > 0 && (
          <Collapsible label={gistOf(detail) ?? t('common.details')}>
            <Json value={detail} />
          </Collapsible>
        ),
    },
  ];
  return <DataTable items={records} columns={columns} />;
}

/** What an approval was for, or the sum of a payment and what it really came to. */
function gistOf({ summary, amount, currency, paid }: AuditView['detail']): string | undefined {
  if (typeof summary === 'string') return summary;
  if (typeof currency !== 'string') return undefined;
  const sums = [amount, paid].filter((each) => typeof each === 'number');
  return sums.map((each) => formatMoney({ amount: each, currency })).join(' → ') || undefined;
}
