import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useParams } from 'react-router';
import type { RunView, StepView } from '../../api/types.ts';
import { useList } from '../http/use-list.ts';
import { useResource } from '../http/use-resource.ts';
import { DataTable } from '../ui/data-table.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { Status } from '../ui/status.tsx';

export function Component(): ReactNode {
  const { t } = useTranslation();
  const url = `/v1/runs/${encodeURIComponent(useParams().id ?? '')}`;
  const steps = useList<StepView>(`${url}/steps`);
  return (
    <Loaded query={useResource<RunView>(url, { isLive: true })}>
      {(run) => (
        <Page title={run.agent} badge={<Status of={run.status} />}>
          <Paged list={steps} empty={t('run.noSteps')}>
            {(items) => (
              <DataTable
                items={items}
                keyOf={({ id }) => id}
                columns={[
                  { title: t('run.steps'), cell: ({ node }) => node },
                  { title: t('common.status'), cell: ({ status }) => <Status of={status} /> },
                ]}
              />
            )}
          </Paged>
        </Page>
      )}
    </Loaded>
  );
}
