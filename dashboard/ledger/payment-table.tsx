import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Payment } from '../../client/index.ts';
import { Copyable } from '../ui/copyable.tsx';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { formatMoney, formatTime } from '../ui/format.ts';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';

export function PaymentTable({ payments }: { payments: Payment[] }): ReactNode {
  const { t } = useTranslation();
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
  return <DataTable items={payments.map((each) => ({ ...each, id: each.idempotencyKey }))} columns={columns} />;
}
