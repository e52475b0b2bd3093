import { Button, Group, Paper, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ApprovalView } from '../../api/types.ts';
import { post } from '../http/request.ts';
import { useList } from '../http/use-list.ts';
import { Empty } from '../ui/empty.tsx';
import { notifyFailure } from '../ui/failure.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';

export function Component(): ReactNode {
  const { t } = useTranslation();
  const list = useList<ApprovalView>('/v1/approvals', { status: 'pending' });
  const decide = useMutation({
    mutationFn: ([{ id, revision }, decision]: [ApprovalView, string]) =>
      post(`/v1/approvals/${id}/decisions`, { decision, revision }),
    onError: notifyFailure,
  });
  return (
    <Page title={t('section.approvals')}>
      <Paged list={list} empty={<Empty icon={Inbox} title={t('inbox.noApprovals')} />}>
        {(approvals) =>
          approvals.map((approval) => (
            <Paper key={approval.id} p="md">
              <Group>
                <Text flex={1}>{approval.summary ?? approval.tool}</Text>
                <Button onClick={() => decide.mutate([approval, 'approve'])}>{t('approval.approve')}</Button>
                <Button variant="default" onClick={() => decide.mutate([approval, 'reject'])}>
                  {t('approval.reject')}
                </Button>
              </Group>
            </Paper>
          ))
        }
      </Paged>
    </Page>
  );
}
