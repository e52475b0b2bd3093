import '@mantine/charts/styles.css';
import { BarChart, LineChart } from '@mantine/charts';
import { Box, Center, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Overview } from '../../api/types.ts';
import { formatDuration, formatNumber } from '../ui/format.ts';
import { Legend, Panel } from '../ui/panel.tsx';

const HEIGHT = 170;
/** Leaves room for the topmost label. */
const Y_AXIS = { padding: { top: 12 } };

type Duration = 'latencyMs' | 'approvalWaitMs';

interface Series {
  name: string;
  label: string;
  color: string;
  /** Over the whole period. */
  total: string;
}

export function Charts({ overview: { range, buckets, totals } }: { overview: Overview }): ReactNode {
  const { t, i18n } = useTranslation();
  const day = range.endsWith('d') && ({ month: 'short', day: 'numeric' } as const);
  const clock = new Intl.DateTimeFormat(i18n.language, {
    ...day,
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  });
  const rows = buckets.map((bucket) => ({ ...bucket, at: clock.format(new Date(bucket.at)) }));
  const shared = {
    h: HEIGHT,
    dataKey: 'at',
    tickLine: 'none',
    xAxisProps: { minTickGap: 40 },
    gridProps: { syncWithTicks: true },
  } as const;

  const ended = (name: 'succeeded' | 'failed' | 'cancelled', color: string): Series => ({
    name,
    label: t(`status.${name}`),
    color,
    total: formatNumber(totals[name]),
  });
  const [succeeded, failed, cancelled] = [
    ended('succeeded', 'teal.6'),
    ended('failed', 'red.6'),
    ended('cancelled', 'gray.5'),
  ];
  const percentiles = (of: Duration): Series[] => [
    { name: 'p50', label: t('overview.p50'), color: 'indigo.5', total: formatDuration(totals[of]?.p50 ?? 0) },
    { name: 'p95', label: t('overview.p95'), color: 'orange.5', total: formatDuration(totals[of]?.p95 ?? 0) },
  ];

  const counts = (title: string, series: Series[], total: number): ReactNode => (
    <Chart title={title} series={series} isEmpty={total === 0}>
      <BarChart
        {...shared}
        type="stacked"
        data={rows}
        series={series}
        yAxisProps={{ ...Y_AXIS, allowDecimals: false }}
      />
    </Chart>
  );
  const durations = (title: string, of: Duration): ReactNode => (
    <Chart title={title} series={percentiles(of)} isEmpty={!totals[of]}>
      <LineChart
        {...shared}
        data={rows.map((row) => ({ at: row.at, ...row[of] }))}
        series={percentiles(of)}
        valueFormatter={formatDuration}
        curveType="linear"
        connectNulls={false}
        dotProps={{ r: 3 }}
        yAxisProps={Y_AXIS}
      />
    </Chart>
  );

  return (
    <SimpleGrid cols={{ base: 1, sm: 2 }}>
      {counts(
        t('overview.throughput'),
        [succeeded, failed, cancelled],
        totals.succeeded + totals.failed + totals.cancelled,
      )}
      {counts(t('overview.failures'), [failed], totals.failed)}
      {durations(t('overview.latency'), 'latencyMs')}
      {durations(t('overview.approvalWait'), 'approvalWaitMs')}
    </SimpleGrid>
  );
}

function Chart({
  title,
  series,
  isEmpty,
  children,
}: {
  title: string;
  series: Series[];
  isEmpty: boolean;
  children: ReactNode;
}): ReactNode {
  const { t } = useTranslation();
  const legend = (
    <Legend
      items={series.map(({ label, color, total }) => ({ label: `${label} ${total}`, swatch: { bg: color, bdrs: 2 } }))}
    />
  );
  return (
    <Panel title={title} aside={!isEmpty && legend}>
      <Box p="md">
        {isEmpty ? (
          <Center h={HEIGHT}>
            <Text c="dimmed">{t('overview.nothing')}</Text>
          </Center>
        ) : (
          children
        )}
      </Box>
    </Panel>
  );
}
