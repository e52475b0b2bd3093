import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';

export function Logo(): ReactNode {
  return (
    <Group gap="xs" wrap="nowrap">
      <img src="/logo.svg" alt="" width={26} height={26} />
      <Text size="lg" fw={650} lts={-0.3}>
        Holdpoint
      </Text>
    </Group>
  );
}
