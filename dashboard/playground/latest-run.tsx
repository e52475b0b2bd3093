import { Group, Paper, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval, Page } from '../../client/index.ts';
import { withQuery } from '../../client/transport.ts';
import { Answer } from '../approvals/answer.tsx';
import { Decide } from '../approvals/decide.tsx';
import { Request, useTitleOf } from '../approvals/request.tsx';
import { useResource } from '../http/use-resource.ts';
import { StatusNotice } from '../run/status-notice.tsx';
import type { Progress } from '../run/use-progress.ts';
import { useMay } from '../shell/session.ts';
import { WordsOf } from '../text/say.tsx';
import { Panel } from '../ui/panel.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';
import { Json } from '../ui/values.tsx';

/** The latest run's status, with whatever it needs from a person, so that nobody has to leave the page. */
export function LatestRun({ progress, isChat }: { progress: Progress; isChat: boolean }): ReactNode {
  const { t } = useTranslation();
  const { run } = progress;
  const titleOf = useTitleOf();
  const recent = useResource<Page<Approval>>(
    useMay('inspect') ? withQuery('/approvals', { threadId: run.threadId }) : null,
    { isLive: true },
  );
  const approvals = (recent.data?.data ?? []).filter(({ status }, index) => status === 'pending' || index === 0);

  return (
    <>
      {approvals.toReversed().map((approval) => (
        <Panel key={approval.id} title={titleOf(approval)} aside={<RunLink id={approval.runId} />}>
          <Stack p="md" gap="xs">
            <WordsOf agent={approval.agent}>
              <Request approval={approval} />
              <Decide approval={approval} />
            </WordsOf>
          </Stack>
        </Panel>
      ))}
      {run.interrupts.map((question) => (
        <Paper key={question.id} p="md">
          <Answer runId={run.id} question={question} />
        </Paper>
      ))}
      {run.status !== 'queued' && <StatusNotice progress={progress} />}
      {!isChat && run.status === 'succeeded' && (
        <Panel title={t('run.output')}>
          <Json value={run.output} />
        </Panel>
      )}
      <Group gap="xs">
        <Text c="dimmed">{t('playground.latest')}</Text>
        <RunLink id={run.id} />
        <Status of={run.status} />
      </Group>
    </>
  );
}
