import { Group, SegmentedControl, Title } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Overview } from '../../api/types.ts';
import { DataTable } from '../ui/data-table.tsx';
import { formatCost, formatNumber } from '../ui/format.ts';

const GROUPINGS = ['agent', 'node', 'model'] as const;

export function Usage({ usage }: Pick<Overview, 'usage'>): ReactNode {
  const { t } = useTranslation();
  const [by, setBy] = useState<(typeof GROUPINGS)[number]>('agent');
  const rows: (Overview['usage']['total'] & { name: string })[] = {
    agent: usage.byAgent.map((row) => ({ ...row, name: row.agent })),
    node: usage.byNode.map((row) => ({ ...row, name: `${row.agent} › ${row.node}` })),
    model: usage.byModel.map((row) => ({ ...row, name: row.model })),
  }[by];

  return (
    <>
      <Group justify="space-between">
        <Title order={2}>{t('overview.usage')}</Title>
        {rows.length > 0 && (
          <SegmentedControl
            size="xs"
            aria-label={t('overview.usage')}
            value={by}
            onChange={setBy}
            data={GROUPINGS.map((value) => ({ value, label: t(`overview.by.${value}`) }))}
          />
        )}
      </Group>
      <DataTable
        items={rows}
        none={t('overview.noUsage')}
        columns={[
          { title: t(`overview.by.${by}`), cell: ({ name }) => name },
          { title: t('run.calls'), isNumeric: true, cell: ({ calls }) => formatNumber(calls) },
          { title: t('overview.tokensIn'), isNumeric: true, cell: ({ inputTokens }) => formatNumber(inputTokens) },
          { title: t('overview.tokensOut'), isNumeric: true, cell: ({ outputTokens }) => formatNumber(outputTokens) },
          { title: t('common.cost'), isNumeric: true, cell: ({ costUsd }) => formatCost(costUsd) },
        ]}
      />
    </>
  );
}
