import { Badge, Button } from '@mantine/core';
import { Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { Approval } from '../../client/index.ts';
import { useList } from '../http/use-list.ts';
import { useMe } from '../shell/session.ts';
import { Empty } from '../ui/empty.tsx';
import { ApprovalList } from './approval-list.tsx';
import { INBOX_LISTS } from './waiting-count.tsx';

export function Pending(): ReactNode {
  const { t } = useTranslation();
  const { server, permissions } = useMe();
  const list = useList<Approval>(...INBOX_LISTS.pending);
  const empty = (
    <Empty icon={Inbox} title={t('inbox.noApprovals')} hint={t('inbox.noApprovalsHint')}>
      {server.hasDemoShop && permissions.includes('submit') && (
        <Button component={Link} to="/playground" mt="xs">
          {t('inbox.tryIt')}
        </Button>
      )}
    </Empty>
  );

  return (
    <ApprovalList
      list={list}
      empty={empty}
      row={(approval) => ({
        title: approval.summary ?? approval.tool,
        hint: approval.userId,
        badge: <Flags approval={approval} />,
      })}
    />
  );
}

function Flags({ approval }: { approval: Approval }): ReactNode {
  const { t } = useTranslation();
  return (
    <>
      {approval.overdue && (
        <Badge color={approval.overdue === 'escalated' ? 'red' : 'yellow'}>{t('approval.overdue')}</Badge>
      )}
      {approval.required > 1 && (
        <Badge variant="default">
          {t('approval.signed', { signed: approval.signed, required: approval.required })}
        </Badge>
      )}
    </>
  );
}
