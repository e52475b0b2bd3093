import { Activity } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun } from '../../api/types.ts';
import { useList } from '../http/use-list.ts';
import { DataTable } from '../ui/data-table.tsx';
import { Empty } from '../ui/empty.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';

export function Component(): ReactNode {
  const { t } = useTranslation();
  return (
    <Page title={t('section.runs')}>
      <Paged list={useList<ListedRun>('/v1/runs')} empty={<Empty icon={Activity} title={t('runs.none')} />}>
        {(runs) => (
          <DataTable
            items={runs}
            keyOf={({ id }) => id}
            columns={[
              { title: t('common.run'), cell: ({ id }) => <RunLink id={id} /> },
              { title: t('common.agent'), cell: ({ agent }) => agent },
              { title: t('common.status'), cell: ({ status }) => <Status of={status} /> },
            ]}
          />
        )}
      </Paged>
    </Page>
  );
}
