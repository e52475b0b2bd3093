import { Box, Divider, Group, Paper, Text, Title, type BoxProps } from '@mantine/core';
import type { ReactNode } from 'react';

export function Panel({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <Paper component="section" miw={0} style={{ overflow: 'hidden' }}>
      <Group justify="space-between" gap="xs" px="md" py={8} mih={46}>
        <Title order={2} fz="sm" className="prose">
          {title}
        </Title>
        {aside}
      </Group>
      <Divider />
      {children}
    </Paper>
  );
}

/** For a panel's `aside`. Each swatch takes the props that give it its colour. */
export function Legend({ items }: { items: { label: string; swatch: BoxProps }[] }): ReactNode {
  return (
    <Group gap="sm">
      {items.map(({ label, swatch }) => (
        <Group key={label} gap={5}>
          <Box w={10} h={10} {...swatch} />
          <Text size="xs" c="dimmed">
            {label}
          </Text>
        </Group>
      ))}
    </Group>
  );
}
