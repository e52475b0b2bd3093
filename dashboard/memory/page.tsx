import { Text } from '@mantine/core';
import { Brain } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { MemoryView, RecallMode } from '../../api/types.ts';
import { withQuery } from '../../client/transport.ts';
import { useFilters } from '../http/filters.ts';
import { useList } from '../http/use-list.ts';
import { useResource } from '../http/use-resource.ts';
import { useMay, useMe } from '../shell/session.ts';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { DeleteButton } from '../ui/delete-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { ChoiceFilter, Filters, TextFilter } from '../ui/filters.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Time } from '../ui/time.tsx';
import { PlainValue } from '../ui/values.tsx';

const KINDS = ['fact', 'note'] as const;

export function Component(): ReactNode {
  const { t } = useTranslation();
  const filters = useFilters('userId', 'kind');
  const needsUser = useMe().role === 'client' && !filters.userId;
  const mode = useResource<RecallMode>('/recall-mode').data;

  return (
    <Page title={t('section.memory')} hint={mode && t(`memory.${mode.reason ?? 'vector'}`, { model: mode.model })}>
      <Filters>
        <TextFilter name="userId" label={t('common.user')} />
        <ChoiceFilter
          name="kind"
          label={t('memory.kind')}
          options={KINDS.map((value) => ({ value, label: t(`memory.${value}`) }))}
        />
      </Filters>
      {needsUser ? <Empty icon={Brain} title={t('memory.nameUser')} /> : <Memories filters={filters} />}
    </Page>
  );
}

function Memories({ filters }: { filters: Record<string, string> }): ReactNode {
  const { t } = useTranslation();
  const mayDelete = useMay('submit');
  const list = useList<MemoryView>('/memories', filters, { isLive: false });
  const columns: (Column<MemoryView> | false)[] = [
    { title: t('memory.content'), width: '40%', cell: (memory) => <Content of={memory} /> },
    { title: t('common.user'), cell: ({ userId }) => userId },
    { title: t('memory.kind'), cell: ({ kind }) => t(`memory.${kind}`) },
    { title: t('common.run'), cell: ({ runId }) => <RunLink id={runId} /> },
    { title: t('memory.written'), cell: ({ writtenAt }) => <Time at={writtenAt} /> },
    { title: t('memory.expires'), cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : t('memory.never')) },
    mayDelete && {
      title: t('common.actions'),
      head: null,
      cell: (memory) => (
        <DeleteButton
          path={withQuery(`/memories/${memory.id}`, { userId: memory.userId })}
          verb={t('memory.delete')}
          title={t('memory.deleteTitle', { user: memory.userId })}
        >
          <Content of={memory} />
          <Text c="dimmed">{t('memory.deleteHint')}</Text>
        </DeleteButton>
      ),
    },
  ];
  const empty = <Empty icon={Brain} title={t('memory.none')} hint={t('memory.noneHint')} filters={filters} />;

  return (
    <Paged list={list} empty={empty}>
      {(memories) => <DataTable items={memories} columns={columns} />}
    </Paged>
  );
}

function Content({ of: { name, content } }: { of: MemoryView }): ReactNode {
  return (
    <div className="prose">
      <PlainValue value={name === null ? content : { [name]: content }} />
    </div>
  );
}
