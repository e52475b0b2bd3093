import { Text } from '@mantine/core';
import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { KeyView } from '../../api/types.ts';
import { useList } from '../http/use-list.ts';
import { CreateButton } from '../ui/create-button.tsx';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { Empty } from '../ui/empty.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { Status } from '../ui/status.tsx';
import { Time } from '../ui/time.tsx';
import { NewKeyDialog } from './new-key.tsx';
import { RevokeKey } from './revoke-key.tsx';

function statusOf({ revokedAt, expiresAt }: KeyView): 'active' | 'revoked' | 'expired' {
  if (revokedAt) return 'revoked';
  return expiresAt && Date.parse(expiresAt) <= Date.now() ? 'expired' : 'active';
}

export function Component(): ReactNode {
  const { t } = useTranslation();
  const list = useList<KeyView>('/keys', {}, { isLive: false });
  const columns: Column<KeyView>[] = [
    { title: t('keys.name'), cell: ({ name }) => <Text fw={500}>{name}</Text> },
    { title: t('keys.role'), cell: ({ role }) => t(`role.${role}`) },
    { title: t('people.groups'), cell: ({ groups }) => groups.join(', ') },
    { title: t('keys.tenant'), cell: ({ tenant }) => tenant },
    { title: t('common.status'), cell: (key) => <Status of={statusOf(key)} /> },
    { title: t('people.lifetime'), cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : t('people.never')) },
    { title: t('keys.createdBy'), cell: ({ createdBy }) => createdBy.replace(/^person:/, '') },
    { title: t('common.created'), cell: ({ createdAt }) => <Time at={createdAt} /> },
    {
      title: t('common.actions'),
      head: null,
      cell: (key) => statusOf(key) === 'active' && <RevokeKey of={key} />,
    },
  ];

  return (
    <Page
      title={t('section.keys')}
      hint={t('keys.hint')}
      actions={<CreateButton label={t('keys.new')} dialog={NewKeyDialog} />}
    >
      <Paged list={list} empty={<Empty icon={KeyRound} title={t('keys.none')} hint={t('keys.noneHint')} />}>
        {(keys) => <DataTable items={keys} columns={columns} />}
      </Paged>
    </Page>
  );
}
