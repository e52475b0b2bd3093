import { Button, Text, Title } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { RemovedPerson } from '../../api/types.ts';
import type { Page } from '../../client/index.ts';
import { transport } from '../http/client.ts';
import { useResource } from '../http/use-resource.ts';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Time } from '../ui/time.tsx';

/** The latest of those whose company account an admin has shut out, if there are any. */
export function RemovedPeople(): ReactNode {
  const { t } = useTranslation();
  const people = useResource<Page<RemovedPerson>>('/removed-people?limit=100').data?.data ?? [];
  if (people.length === 0) return null;
  const columns: Column<RemovedPerson>[] = [
    { title: t('keys.name'), cell: ({ name }) => <div className="prose">{name}</div> },
    { title: t('people.removedAt'), cell: ({ removedAt }) => <Time at={removedAt} /> },
    { title: t('common.actions'), head: null, cell: ({ name }) => <Readmit name={name} /> },
  ];
  return (
    <>
      <Title order={2}>{t('people.removed')}</Title>
      <DataTable items={people} columns={columns} />
    </>
  );
}

function Readmit({ name }: { name: string }): ReactNode {
  const { t } = useTranslation();
  const [isAsking, { open, close }] = useDisclosure();
  const path = `/removed-people/${encodeURIComponent(name)}`;
  return (
    <>
      <Button variant="default" size="xs" onClick={open}>
        {t('people.readmit')}
      </Button>
      {isAsking && (
        <Dialog
          title={t('people.readmitTitle', { name })}
          verb={t('people.readmit')}
          action={() => transport.json({ method: 'DELETE', path })}
          onClose={close}
        >
          <Text>{t('people.readmitHint')}</Text>
        </Dialog>
      )}
    </>
  );
}
