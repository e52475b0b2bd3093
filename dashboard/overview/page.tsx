import { Anchor, Paper, SegmentedControl, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link, useSearchParams } from 'react-router';
import type { Overview } from '../../api/types.ts';
import { withQuery } from '../../client/transport.ts';
import { useResource } from '../http/use-resource.ts';
import { useMay } from '../shell/session.ts';
import { formatCost, formatDuration, formatNumber } from '../ui/format.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { Breakers } from './breakers.tsx';
import { Charts } from './charts.tsx';
import { Fleet } from './fleet.tsx';
import { Usage } from './usage.tsx';
import { Warnings } from './warnings.tsx';

const RANGES = ['1h', '24h', '7d', '30d'] as const;
/** It adds up every run of the period, so it is read less often than a list. */
const REFRESH_MS = 15_000;

export function Component(): ReactNode {
  const { t } = useTranslation();
  const mayOperate = useMay('operate');
  const [params, setParams] = useSearchParams();
  const range = RANGES.find((each) => each === params.get('range')) ?? '24h';
  const query = useResource<Overview>(`/overview?range=${range}`, { isLive: true, everyMs: REFRESH_MS });
  const ranges = (
    <SegmentedControl
      size="xs"
      aria-label={t('overview.period')}
      value={range}
      onChange={(next) => setParams({ range: next })}
      data={RANGES.map((value) => ({ value, label: t(`overview.range.${value}`) }))}
    />
  );

  return (
    <Page title={t('section.overview')} actions={ranges}>
      <Loaded query={query}>
        {(overview) => (
          <>
            <Warnings workersAlive={overview.workersAlive} everyMs={REFRESH_MS} />
            <KeyFigures overview={overview} />
            <Charts overview={overview} />
            <Usage usage={overview.usage} />
          </>
        )}
      </Loaded>
      {mayOperate && <Fleet />}
      {mayOperate && <Breakers />}
    </Page>
  );
}

function KeyFigures({ overview: { totals, buckets, open, usage } }: { overview: Overview }): ReactNode {
  const { t } = useTranslation();
  const { knownCostUsd, unpricedCalls } = usage.total;
  const endedAs = (status: string): string => withQuery('/runs', { status, endedFrom: buckets[0]?.at });
  const figures = [
    [t('status.succeeded'), formatNumber(totals.succeeded), endedAs('succeeded')],
    [
      t('status.failed'),
      formatNumber(totals.failed),
      endedAs('failed'),
      totals.retried > 0 ? t('overview.retried', { count: totals.retried }) : undefined,
    ],
    [t('overview.medianLatency'), totals.latencyMs ? formatDuration(totals.latencyMs.p50) : '—'],
    [t('common.cost'), `${unpricedCalls > 0 ? '≥ ' : ''}${formatCost(knownCostUsd)}`],
    [t('overview.openNow'), formatNumber(open.queued + open.running + open.waiting)],
    [t('overview.pendingNow'), formatNumber(open.pendingApprovals), '/approvals'],
  ];
  return (
    <SimpleGrid cols={{ base: 2, sm: 3, lg: 6 }}>
      {figures.map(([label, value, list, note]) => (
        <Paper key={label} role="group" aria-label={label} px="md" py="sm">
          <Text size="xs" c="dimmed">
            {list ? (
              <Anchor component={Link} to={list} inherit>
                {label}
              </Anchor>
            ) : (
              label
            )}
          </Text>
          <Text fz={24} fw={600}>
            {value}
          </Text>
          {note && (
            <Text size="xs" c="dimmed">
              {note}
            </Text>
          )}
        </Paper>
      ))}
    </SimpleGrid>
  );
}
