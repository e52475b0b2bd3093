import { Anchor, Group, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { ListedRun, Page, Run } from '../../client/index.ts';
import { useResource } from '../http/use-resource.ts';
import { Collapsible } from '../ui/collapsible.tsx';
import { textOf, useSpokenMessages } from '../ui/conversation.tsx';
import { Copyable } from '../ui/copyable.tsx';
import { formatDuration, formatTime, humanize } from '../ui/format.ts';
import { Panel } from '../ui/panel.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';
import { Facts, Json } from '../ui/values.tsx';
import { cacheFact, usageFacts } from './call.tsx';
import { Effects } from './effects.tsx';

export function Summary({ run }: { run: Run }): ReactNode {
  const { t } = useTranslation();
  const { id, createdAt, finishedAt, parentRunId, cache } = run;
  const message = useSpokenMessages({ agent: run.agent, state: run.input }).findLast(({ role }) => role === 'user');
  const children = useResource<Page<ListedRun>>(`/runs?parentRunId=${id}`, {
    isLive: ({ data }) => [run, ...data].some((each) => !each.finishedAt),
  }).data;

  return (
    <Panel title={t('common.run')}>
      <Stack p="md" gap="xs">
        <Facts
          of={[
            [t('runs.id'), <Copyable key="id" text={id} />],
            [t('common.agent'), `${run.agent} · ${t('agents.version', { version: run.version })}`],
            [t('common.user'), run.userId],
            [t('runs.outcome'), run.outcome && humanize(run.outcome)],
            [t('run.effects'), run.effects.length > 0 && <Effects key="effects" run={run} />],
            [t('runs.started'), formatTime(createdAt)],
            [t('runs.duration'), finishedAt && formatDuration(Date.parse(finishedAt) - Date.parse(createdAt))],
            ...usageFacts(run.usage),
            ...(cache.hits > 0 ? [cacheFact(t('run.hits', { count: cache.hits }), cache.savedTokens)] : []),
            [t('run.message'), message && textOf(message)],
            [t('run.reply'), run.reply],
            [
              t('run.thread'),
              <Anchor key="thread" component={Link} to={`/runs?threadId=${run.threadId}`}>
                {t('run.sameThread')}
              </Anchor>,
            ],
            [t('run.parent'), parentRunId && <RunLink key="parent" id={parentRunId} />],
            [
              t('run.children'),
              children?.data.length ? <Children key="children" page={children} parentId={id} /> : null,
            ],
            [t('run.trace'), <Copyable key="trace" text={run.traceId} />],
          ]}
        />
        {(['input', 'output', 'metadata'] as const).map((part) => (
          <Collapsible key={part} label={t(`run.${part}`)}>
            <Json value={run[part]} />
          </Collapsible>
        ))}
      </Stack>
    </Panel>
  );
}

function Children({ page, parentId }: { page: Page<ListedRun>; parentId: string }): ReactNode {
  const { t } = useTranslation();
  return (
    <>
      {page.data.map((run) => (
        <Group key={run.id} gap="xs">
          <RunLink id={run.id} /> {run.tool ?? run.agent} <Status of={run.status} />
        </Group>
      ))}
      {page.nextCursor && (
        <Anchor component={Link} to={`/runs?parentRunId=${parentId}`}>
          {t('search.all')}
        </Anchor>
      )}
    </>
  );
}
