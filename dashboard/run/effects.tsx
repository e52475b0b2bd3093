import { Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Run } from '../../client/index.ts';
import { hasPending } from '../runs/outcome.tsx';
import { formatMoney } from '../ui/format.ts';
import { Status } from '../ui/status.tsx';

/** What a run has changed in other systems, or may have. */
export function Effects({ run: { effects, paid: sums } }: { run: Run }): ReactNode {
  const { t } = useTranslation();
  return (
    <Stack gap={4}>
      {effects.map(({ id, tool, status, isUndone, paid }) => (
        <Group key={id} gap="xs">
          {tool} <Status of={isUndone ? 'undone' : paid === 0 ? 'refused' : status} />
        </Group>
      ))}
      {sums.map(({ tool, ...sum }) => (
        <Text key={`${tool} ${sum.currency}`} fw={500}>
          {t(hasPending({ effects }, tool) ? 'runs.paymentPending' : 'runs.paid', { tool, sum: formatMoney(sum) })}
        </Text>
      ))}
    </Stack>
  );
}
