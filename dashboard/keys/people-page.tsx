import { Badge, Group, Stack, Text } from '@mantine/core';
import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { PersonView } from '../../api/types.ts';
import { withQuery } from '../../client/transport.ts';
import { useFilters } from '../http/filters.ts';
import { useList } from '../http/use-list.ts';
import { useMay, useMe } from '../shell/session.ts';
import { CreateButton } from '../ui/create-button.tsx';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { DeleteButton } from '../ui/delete-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Filters, TextFilter } from '../ui/filters.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { Time } from '../ui/time.tsx';
import { NewKeyDialog } from './new-key.tsx';
import { RemovedPeople } from './removed-people.tsx';
import { RevokeKey } from './revoke-key.tsx';

interface Props {
  of: PersonView;
}

export function Component(): ReactNode {
  const { t } = useTranslation();
  const { tenant } = useMe();
  const spansTenants = useMay('operate');
  const filters = useFilters('tenant');
  const list = useList<PersonView>('/people', filters, { isLive: false });
  const columns: Column<PersonView>[] = [
    { title: t('keys.name'), cell: (person) => <Name of={person} /> },
    { title: t('keys.role'), cell: ({ role }) => t(`role.${role}`) },
    {
      title: t('people.groups'),
      width: '15%',
      cell: ({ groups }) => <div className="prose">{groups.join(', ') || '–'}</div>,
    },
    { title: t('section.keys'), cell: (person) => <Keys of={person} /> },
    { title: t('people.sessions'), cell: (person) => <Sessions of={person} /> },
    { title: t('common.actions'), head: null, cell: (person) => <Remove of={person} /> },
  ];
  const empty = <Empty icon={Users} title={t('people.none')} hint={t('people.noneHint')} filters={filters} />;

  return (
    <Page
      title={t('section.people')}
      hint={t('people.hint')}
      actions={<CreateButton label={t('keys.new')} dialog={NewKeyDialog} />}
    >
      {spansTenants && (
        <Filters>
          <TextFilter name="tenant" label={t('keys.tenant')} example={tenant} />
        </Filters>
      )}
      <Paged list={list} empty={empty}>
        {(people) => <DataTable items={people} columns={columns} />}
      </Paged>
      {spansTenants && <RemovedPeople />}
    </Page>
  );
}

function Name({ of: { name, tenant, email } }: Props): ReactNode {
  const { t } = useTranslation();
  const me = useMe();
  return (
    <div className="prose">
      <Text span fw={500}>
        {name}
      </Text>{' '}
      {name === me.name && tenant === me.tenant && <Badge>{t('people.you')}</Badge>}
      {email && email !== name && (
        <Text size="xs" c="dimmed">
          {email}
        </Text>
      )}
    </div>
  );
}

function Keys({ of: { keys } }: Props): ReactNode {
  const { t } = useTranslation();
  if (keys.length === 0) return <Text c="dimmed">{t('people.noKeys')}</Text>;
  return (
    <Stack gap={6}>
      {keys.map((key) => (
        <Group key={key.id} gap="xs" justify="space-between">
          <div className="prose">
            {t('people.key', { role: t(`role.${key.role}`), maker: key.createdBy.replace(/^person:/, '') })}
            <Text size="xs" c="dimmed">
              <Time at={key.createdAt} />
              {key.expiresAt && <Ends at={key.expiresAt} />}
            </Text>
          </div>
          <RevokeKey of={key} />
        </Group>
      ))}
    </Stack>
  );
}

function Sessions({ of: { sessions } }: Props): ReactNode {
  const { t } = useTranslation();
  if (sessions.length === 0) return <Text c="dimmed">{t('people.noSessions')}</Text>;
  return (
    <div>
      {sessions.map(({ keyId, expiresAt }) => (
        <Text key={expiresAt}>
          {t(keyId ? 'people.byKey' : 'people.byProvider')}
          <Ends at={expiresAt} />
        </Text>
      ))}
    </div>
  );
}

function Ends({ at }: { at: string }): ReactNode {
  const { t } = useTranslation();
  return (
    <>
      {` · ${t('people.ends')} `}
      <Time at={at} />
    </>
  );
}

function Remove({ of: { name, tenant, signedInAt } }: Props): ReactNode {
  const { t } = useTranslation();
  return (
    <DeleteButton
      path={withQuery(`/people/${encodeURIComponent(name)}`, { tenant })}
      verb={t('people.remove')}
      title={t('people.removeTitle', { name })}
    >
      <Text>{t('people.removeHint')}</Text>
      {signedInAt && <Text fw={500}>{t('people.removeAccount')}</Text>}
    </DeleteButton>
  );
}
