import { Badge, Button, Text, Title } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { BreakerView } from '../../api/types.ts';
import type { Page } from '../../client/index.ts';
import { transport } from '../http/client.ts';
import { useResource } from '../http/use-resource.ts';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/loaded.tsx';

const COLORS = { closed: 'teal', 'half-open': 'yellow', open: 'red' };

const actionOn = ({ state }: BreakerView): 'open' | 'reset' => (state === 'closed' ? 'open' : 'reset');

export function Breakers(): ReactNode {
  const { t } = useTranslation();
  const query = useResource<Page<BreakerView>>('/breakers', { isLive: true });
  const [chosen, setChosen] = useState<BreakerView>();
  const columns: Column<BreakerView>[] = [
    { title: t('keys.name'), cell: ({ name }) => name },
    {
      title: t('common.status'),
      cell: ({ state, isForced }) => (
        <Badge color={COLORS[state]}>{t(`breaker.state.${isForced ? 'forced' : state}`)}</Badge>
      ),
    },
    { title: t('overview.failures'), isNumeric: true, cell: ({ failures, threshold }) => `${failures} / ${threshold}` },
    {
      title: t('common.actions'),
      head: null,
      cell: (breaker) => (
        <Button variant="default" size="xs" onClick={() => setChosen(breaker)}>
          {t(`breaker.${actionOn(breaker)}`)}
        </Button>
      ),
    },
  ];

  return (
    <>
      <Title order={2}>{t('breaker.title')}</Title>
      <Loaded query={query}>
        {({ data }) => <DataTable items={data} columns={columns} none={t('breaker.none')} />}
      </Loaded>
      {chosen && (
        <Dialog
          title={chosen.name}
          verb={t(`breaker.${actionOn(chosen)}`)}
          action={() => transport.post(`/breakers/${encodeURIComponent(chosen.name)}/${actionOn(chosen)}`)}
          onClose={() => setChosen(undefined)}
          isDestructive={actionOn(chosen) === 'open'}
        >
          <Text>{t(`breaker.${actionOn(chosen)}Hint`)}</Text>
        </Dialog>
      )}
    </>
  );
}
