import { Divider, Group, Paper, Title } from '@mantine/core';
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
