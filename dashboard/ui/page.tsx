import { Box, Group, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { ReactNode } from 'react';

interface Props {
  title: string;
  badge?: ReactNode;
  hint?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, badge, hint, actions, children }: Props): ReactNode {
  useDocumentTitle(`${title} · Holdpoint`);
  return (
    <Stack>
      <Group justify="space-between" align="start" gap="xs">
        <Box miw={0}>
          <Group gap="sm">
            <Title className="prose">{title}</Title>
            {badge}
          </Group>
          {hint && (
            <Text c="dimmed" mt={2} className="prose">
              {hint}
            </Text>
          )}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

export function Section({ title, children }: { title: ReactNode; children: ReactNode }): ReactNode {
  return (
    <Stack gap={6} miw={0}>
      <Title order={3}>{title}</Title>
      {children}
    </Stack>
  );
}
