import { Badge, Button, Group } from '@mantine/core';
import { Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { Approval } from '../../client/index.ts';
import { useList } from '../http/use-list.ts';
import { useMay, useMe } from '../shell/session.ts';
import { Empty } from '../ui/empty.tsx';
import { ApprovalList } from './approval-list.tsx';
import { useSelection } from './decide-several.tsx';
import classes from './desk.module.css';
import { useView } from './use-view.tsx';
import { INBOX_LISTS } from './waiting-count.tsx';

export function Pending(): ReactNode {
  const { t } = useTranslation();
  const { server, permissions } = useMe();
  const mayDecide = useMay('decide');
  const [view, switcher] = useView(['mine', 'all']);
  const isMine = mayDecide && view === 'mine';
  const [path, filters] = INBOX_LISTS[isMine ? 'mine' : 'pending'];
  const list = useList<Approval>(path, filters);
  const { toolbar, checkboxOf, dialog } = useSelection(list.query.data?.data ?? []);
  const empty = (
    <Empty icon={Inbox} title={t(isMine ? 'inbox.noneOfMine' : 'inbox.noApprovals')} hint={t('inbox.noApprovalsHint')}>
      {server.hasDemoShop && permissions.includes('submit') && (
        <Button component={Link} to="/playground" mt="xs">
          {t('inbox.tryIt')}
        </Button>
      )}
    </Empty>
  );

  return (
    <>
      <ApprovalList
        list={list}
        empty={empty}
        toolbar={
          mayDecide && (
            <Group gap={6} pb="xs" className={classes.toolbar}>
              {switcher}
              {toolbar}
            </Group>
          )
        }
        row={(approval) => ({
          hint: approval.userId,
          badge: <Flags approval={approval} />,
          control: checkboxOf(approval),
        })}
      />
      {dialog}
    </>
  );
}

function Flags({ approval }: { approval: Approval }): ReactNode {
  const { t } = useTranslation();
  return (
    <>
      {approval.laterMessages > 0 && <Badge color="yellow">{t('conversation.newMessage')}</Badge>}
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
