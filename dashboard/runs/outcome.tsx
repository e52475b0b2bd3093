import { Badge, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun } from '../../client/index.ts';
import { isUnconfirmed } from '../../graph/unconfirmed.ts';
import { formatMoney, humanize } from '../ui/format.ts';

/** What came of a run. Its status does not say: a run whose refund was declined has succeeded too. */
export function Outcome({ run }: { run: ListedRun }): ReactNode {
  const { t } = useTranslation();
  const {
    paid,
    declined,
    outcome,
    forkOf,
    error,
    waitingFor: [wait],
    reply,
  } = run;
  const waiting = wait && t(`why.${wait.kind}`, { name: '', key: '', ...wait.event });
  const words = error?.message ?? waiting ?? [outcome && humanize(outcome), reply].filter(Boolean).join(' · ');
  const badges = [
    ...(forkOf ? [['violet', t('runs.fork')]] : []),
    ...paid.map(({ tool, ...sum }) => {
      const isPending = hasPending(run, tool);
      const label = t(isPending ? 'runs.paymentPending' : 'runs.paid', { tool, sum: formatMoney(sum) });
      return [isPending ? 'blue' : 'teal', label];
    }),
    ...declined.map((tool) => ['red', t('runs.declined', { tool })]),
    ...(run.effects.some(({ isUndone }) => isUndone) ? [['gray', t('status.undone')]] : []),
  ];
  if (badges.length === 0 && !words) return null;
  return (
    <Group gap={6}>
      {badges.map(([color, label]) => (
        <Badge key={label} color={color}>
          {label}
        </Badge>
      ))}
      <Text c="dimmed" lineClamp={1} flex="1 1 80px" className="prose">
        {words}
      </Text>
    </Group>
  );
}

export function hasPending({ effects }: Pick<ListedRun, 'effects'>, tool: string): boolean {
  return effects.some((effect) => effect.tool === tool && isUnconfirmed(effect));
}
