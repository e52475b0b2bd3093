import { Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Run } from '../../client/index.ts';
import { formatMoney } from '../ui/format.ts';
import { Status } from '../ui/status.tsx';

/** What a run has changed in other systems, or may have. */
export function Effects({ run: { effects, paid: sums } }: { run: Run }): ReactNode {
  return (
    <Stack gap={4}>
      {effects.map(({ id, tool, status, isUndone, paid }) => (
        <Group key={id} gap="xs">
          {tool} <Status of={isUndone ? 'undone' : paid === 0 ? 'refused' : status} />
        </Group>
      ))}
      {sums.length > 0 && (
        <Group gap="xs">
          <Text fw={500}>{sums.map((sum) => formatMoney(sum)).join(' + ')}</Text> <Status of="paid" />
        </Group>
      )}
    </Stack>
  );
}
