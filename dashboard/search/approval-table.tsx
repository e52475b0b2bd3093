import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { Approval } from '../../client/index.ts';
import { Actor } from '../ui/actor.tsx';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { formatMoney } from '../ui/format.ts';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';
import { Time } from '../ui/time.tsx';

export function ApprovalTable({ approvals }: { approvals: Approval[] }): ReactNode {
  const { t } = useTranslation();
  const columns: Column<Approval>[] = [
    {
      title: t('run.approval'),
      cell: ({ id, status, summary, tool }) => (
        <Anchor
          component={Link}
          to={`/approvals/${status === 'pending' ? 'pending' : 'history'}?id=${id}`}
          className="prose"
        >
          {summary ?? tool}
        </Anchor>
      ),
    },
    { title: t('ledger.sum'), isNumeric: true, cell: ({ money }) => money && formatMoney(money) },
    { title: t('common.status'), cell: ({ status }) => <Status of={status} /> },
    {
      title: t('search.askedBy'),
      cell: ({ requestedBy, userId }) => <Actor name={requestedBy} forUser={userId} />,
    },
    {
      title: t('search.decidedBy'),
      // A signature from before an edit was for another request.
      cell: ({ decisions, revision }) =>
        decisions.flatMap((each) => (each.revision === revision ? each.by : [])).join(', '),
    },
    { title: t('common.created'), cell: ({ createdAt }) => <Time at={createdAt} /> },
    { title: t('common.run'), cell: ({ runId }) => <RunLink id={runId} /> },
  ];
  return <DataTable items={approvals} columns={columns} />;
}
