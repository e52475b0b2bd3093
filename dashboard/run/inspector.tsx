import { Anchor, Button, Group, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { GitFork } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Run } from '../../client/index.ts';
import { UNDO } from '../../graph/routing.ts';
import { useMay } from '../shell/session.ts';
import { PHASES, timeIn } from '../trace/stretches.ts';
import { nestedIn, type Visit } from '../trace/trace.ts';
import { Collapsible } from '../ui/collapsible.tsx';
import { formatDuration } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Panel } from '../ui/panel.tsx';
import { Status } from '../ui/status.tsx';
import { Facts, Json } from '../ui/values.tsx';
import { Call, ErrorAlert } from './call.tsx';
import { EarlierTries } from './earlier-tries.tsx';
import { ForkDialog, StateBefore } from './fork.tsx';
import { titleOf } from './step-title.ts';

const descendantsOf = (visit: Visit): Visit[] => nestedIn(visit).flatMap((each) => [each, ...descendantsOf(each)]);

export function Inspector({ run, visit }: { run: Run; visit: Visit }): ReactNode {
  const { t } = useTranslation();
  const [mayFork, mayObserve] = [useMay('administer'), useMay('observe')];
  const [isForking, fork] = useDisclosure();
  const { step, mark, stretches } = visit;
  const { node, update, calls, job } = step;
  const undone = new Set(run.effects.filter(({ isUndone }) => isUndone).map(({ id }) => id));
  const nodeMarks = new Map(descendantsOf(visit).map((nested) => [nested.id, nested.mark]));
  const aside = (
    <Group gap="xs">
      <Status of={mark} />
      {mayFork && node !== UNDO && (
        <Button variant="default" size="xs" leftSection={<GitFork size={14} />} onClick={fork.open}>
          {t('run.fork')}
        </Button>
      )}
    </Group>
  );

  return (
    <Panel title={titleOf(node)} aside={aside}>
      <Stack p="md">
        {!calls.some(({ error }) => error?.message === step.error?.message) && <ErrorAlert error={step.error} />}
        <Facts
          of={[
            ...PHASES.map(
              (phase) =>
                [
                  t(`run.phase.${phase}`),
                  timeIn(stretches, phase) > 0 && formatDuration(timeIn(stretches, phase)),
                ] as const,
            ),
            [t('run.revision'), step.revision],
            [
              t('run.job'),
              mayObserve && (
                <Anchor key="job" href={`/queues/queue/${encodeURIComponent(job.queue)}/${job.id}`} target="_blank">
                  {t('run.board')}
                </Anchor>
              ),
            ],
          ]}
        />
        <EarlierTries step={step} />
        {step.sent !== undefined && (
          <Section title={t('run.sent')}>
            <Json value={step.sent} />
          </Section>
        )}
        {calls.length > 0 && (
          <Section title={t('run.calls')}>
            {calls.map((call) => (
              <Call
                key={call.id}
                call={call}
                status={undone.has(call.id) ? 'undone' : (nodeMarks.get(call.id) ?? call.status)}
              />
            ))}
          </Section>
        )}
        {update && node !== UNDO && (
          <Section title={t('run.change', { node })}>
            {Object.keys(update).length > 0 ? <Json value={update} /> : <Text c="dimmed">{t('run.noChange')}</Text>}
          </Section>
        )}
        <Collapsible label={t('run.stateBefore')}>
          <StateBefore runId={run.id} step={step} />
        </Collapsible>
      </Stack>
      {isForking && <ForkDialog runId={run.id} step={step} onClose={fork.close} />}
    </Panel>
  );
}
