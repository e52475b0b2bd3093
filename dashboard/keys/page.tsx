import { Button, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { KeyRound, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { KeyView } from '../../api/types.ts';
import { transport } from '../http/client.ts';
import { useList } from '../http/use-list.ts';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Empty } from '../ui/empty.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { SecretDialog } from '../ui/secret-dialog.tsx';
import { Status } from '../ui/status.tsx';
import { Time } from '../ui/time.tsx';
import { NewKeyDialog, type NewKey } from './new-key.tsx';

export function Component(): ReactNode {
  const { t } = useTranslation();
  const list = useList<KeyView>('/keys', {}, { isLive: false });
  const [isCreating, creating] = useDisclosure();
  const [created, setCreated] = useState<NewKey>();
  const [doomed, setDoomed] = useState<KeyView>();
  const columns: Column<KeyView>[] = [
    { title: t('keys.name'), cell: ({ name }) => <Text fw={500}>{name}</Text> },
    { title: t('keys.role'), cell: ({ role }) => t(`role.${role}`) },
    { title: t('keys.tenant'), cell: ({ tenant }) => tenant },
    { title: t('common.status'), cell: ({ revokedAt }) => <Status of={revokedAt ? 'revoked' : 'active'} /> },
    { title: t('keys.createdBy'), cell: ({ createdBy }) => createdBy.replace(/^person:/, '') },
    { title: t('common.created'), cell: ({ createdAt }) => <Time at={createdAt} /> },
    {
      title: t('common.actions'),
      head: null,
      cell: (key) =>
        !key.revokedAt && (
          <Button variant="default" size="xs" onClick={() => setDoomed(key)}>
            {t('keys.revoke')}
          </Button>
        ),
    },
  ];

  return (
    <Page
      title={t('section.keys')}
      hint={t('keys.hint')}
      actions={
        <Button size="xs" leftSection={<Plus size={14} />} onClick={creating.open}>
          {t('keys.new')}
        </Button>
      }
    >
      <Paged list={list} empty={<Empty icon={KeyRound} title={t('keys.none')} hint={t('keys.noneHint')} />}>
        {(keys) => <DataTable items={keys} keyOf={({ id }) => id} columns={columns} />}
      </Paged>
      {isCreating && <NewKeyDialog onClose={creating.close} onDone={setCreated} />}
      {created && (
        <SecretDialog
          title={t('keys.secretOf', { name: created.name })}
          secret={created.key}
          onClose={() => setCreated(undefined)}
        />
      )}
      {doomed && (
        <Dialog
          title={t('keys.revokeTitle', { name: doomed.name })}
          verb={t('keys.revoke')}
          action={() => transport.json({ method: 'DELETE', path: `/keys/${doomed.id}` })}
          onClose={() => setDoomed(undefined)}
          isDestructive
        >
          <Text>{t('keys.revokeHint')}</Text>
        </Dialog>
      )}
    </Page>
  );
}
