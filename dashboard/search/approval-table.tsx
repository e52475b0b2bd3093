import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { Approval } from '../../client/index.ts';
import { Standing } from '../approvals/outcome.tsx';
import { useTitleOf } from '../approvals/request.tsx';
import { Actor } from '../ui/actor.tsx';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { formatMoney } from '../ui/format.ts';
import { RunLink } from '../ui/run-link.tsx';
import { Time } from '../ui/time.tsx';

export function ApprovalTable({ approvals }: { approvals: Approval[] }): ReactNode {
  const { t } = useTranslation();
  const titleOf = useTitleOf();
  const columns: Column<Approval>[] = [
    {
      title: t('run.approval'),
      cell: (approval) => (
        <Anchor
          component={Link}
          to={`/approvals/${approval.status === 'pending' ? 'pending' : 'history'}?id=${approval.id}`}
          className="prose"
        >
          {titleOf(approval)}
        </Anchor>
      ),
    },
    { title: t('ledger.sum'), isNumeric: true, cell: ({ money }) => money && formatMoney(money) },
    { title: t('common.status'), cell: (approval) => <Standing approval={approval} /> },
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
