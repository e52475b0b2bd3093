import { Checkbox, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun } from '../../client/index.ts';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { formatDuration, shortId } from '../ui/format.ts';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';
import { Time } from '../ui/time.tsx';
import { Outcome } from './outcome.tsx';

interface Selection {
  ids: string[];
  set: (ids: string[]) => void;
}

export function RunTable({ runs, selection }: { runs: ListedRun[]; selection?: Selection }): ReactNode {
  const { t } = useTranslation();

  const picker = ({ ids, set }: Selection): Column<ListedRun> => ({
    title: t('runs.select'),
    head: (
      <Checkbox
        size="xs"
        aria-label={t('runs.selectAll')}
        checked={ids.length === runs.length}
        indeterminate={ids.length > 0 && ids.length < runs.length}
        onChange={() => set(ids.length > 0 ? [] : runs.map(({ id }) => id))}
      />
    ),
    cell: ({ id }) => (
      <Checkbox
        size="xs"
        aria-label={t('runs.selectRun', { id: shortId(id) })}
        checked={ids.includes(id)}
        onChange={({ target }) => set(target.checked ? [...ids, id] : ids.filter((other) => other !== id))}
      />
    ),
  });

  return (
    <DataTable
      items={runs}
      columns={[
        selection !== undefined && picker(selection),
        { title: t('common.run'), cell: ({ id }) => <RunLink id={id} /> },
        { title: t('common.status'), cell: ({ status }) => <Status of={status} /> },
        {
          title: t('common.agent'),
          cell: ({ agent, tool }) => <Text truncate>{tool ? `${agent} › ${tool}` : agent}</Text>,
        },
        {
          title: t('common.user'),
          cell: ({ userId }) =>
            userId && (
              <Text truncate maw={160}>
                {userId}
              </Text>
            ),
        },
        { title: t('runs.outcome'), cell: (run) => <Outcome run={run} /> },
        { title: t('runs.started'), cell: ({ createdAt }) => <Time at={createdAt} /> },
        {
          title: t('runs.duration'),
          isNumeric: true,
          cell: ({ createdAt, finishedAt }) =>
            finishedAt && formatDuration(Date.parse(finishedAt) - Date.parse(createdAt)),
        },
      ]}
    />
  );
}
