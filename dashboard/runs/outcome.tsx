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
  const totals = new Map<string, number>();
  for (const { currency, amount } of paid) totals.set(currency, (totals.get(currency) ?? 0) + amount);
  const isPending = run.effects.some(isUnconfirmed);
  const badges = [
    ...(forkOf ? [['violet', t('runs.fork')]] : []),
    ...[...totals].map(([currency, amount]) => [
      isPending ? 'blue' : 'teal',
      t(isPending ? 'runs.paymentPending' : 'runs.paid', { sum: formatMoney({ currency, amount }) }),
    ]),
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
