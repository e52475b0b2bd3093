import { Alert, Badge, Button, Group, Progress, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Allowance, Page } from '../../client/index.ts';
import { holdpoint } from '../http/client.ts';
import { useResource } from '../http/use-resource.ts';
import { useMay } from '../shell/session.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Failure } from '../ui/failure.tsx';
import { formatDuration, formatMoney } from '../ui/format.ts';
import { Panel } from '../ui/panel.tsx';
import { Facts } from '../ui/values.tsx';

type Action = 'suspend' | 'resume';

export function Allowances(): ReactNode {
  const { t } = useTranslation();
  const { data: page, error } = useResource<Page<Allowance>>('/allowances', { isLive: true });
  if (!page?.data.length) return <Failure error={error} />;
  return (
    <>
      <Title order={2}>{t('allowance.title')}</Title>
      <Failure error={error} />
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        {page.data.map((allowance) => (
          <AllowancePanel key={allowance.tool} allowance={allowance} />
        ))}
      </SimpleGrid>
    </>
  );
}

function AllowancePanel({ allowance }: { allowance: Allowance }): ReactNode {
  const { t } = useTranslation();
  const { tool, suspendedBy, total } = allowance;
  const offered: Action = suspendedBy ? 'resume' : 'suspend';
  const mayAct = useMay(suspendedBy ? 'administer' : 'decide');
  // Kept as it was chosen, so that someone else's change cannot turn an open dialog into its opposite.
  const [chosen, setChosen] = useState<Action>();
  const aside = (
    <Group gap="xs">
      {suspendedBy && <Badge color="red">{t('allowance.suspended')}</Badge>}
      {mayAct && (
        <Button variant="default" size="xs" onClick={() => setChosen(offered)}>
          {t(`allowance.${offered}`)}
        </Button>
      )}
    </Group>
  );

  return (
    <Panel title={tool} aside={aside}>
      <Stack p="md">
        {suspendedBy && <Alert color="yellow">{t(`allowance.suspendedBy.${suspendedBy}`)}</Alert>}
        {Object.keys(total).map((currency) => (
          <Use key={currency} allowance={allowance} currency={currency} />
        ))}
      </Stack>
      {chosen && (
        <Dialog
          title={tool}
          verb={t(`allowance.${chosen}`)}
          action={() => holdpoint.allowances[chosen](tool)}
          onClose={() => setChosen(undefined)}
        >
          <Text>{t(`allowance.${chosen}Hint`)}</Text>
        </Dialog>
      )}
    </Panel>
  );
}

function Use({ allowance, currency }: { allowance: Allowance; currency: string }): ReactNode {
  const { t } = useTranslation();
  const { isKeyed, perMs, topKeys } = allowance;
  const [each = 0, total = 0, used = 0] = [allowance.each, allowance.total, allowance.used].map(
    (sums) => sums[currency],
  );
  const sum = (amount: number): string => formatMoney({ amount, currency });
  const usedText = t('allowance.used', { used: sum(used) });
  const ofKeys = topKeys.filter((use) => use.currency === currency);
  return (
    <Stack gap={6}>
      <Text fw={600}>{usedText}</Text>
      {!isKeyed && <Progress value={(100 * used) / total} aria-label={usedText} />}
      <Text c="dimmed">
        {t(isKeyed ? 'allowance.termsByKey' : 'allowance.terms', {
          each: sum(each),
          total: sum(total),
          period: formatDuration(perMs),
        })}
      </Text>
      {ofKeys.length > 0 && <Facts of={ofKeys.map((use) => [use.key ?? t('allowance.noKey'), sum(use.used)])} />}
    </Stack>
  );
}
