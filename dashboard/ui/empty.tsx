import { Paper, Stack, Text, ThemeIcon } from '@mantine/core';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  icon: LucideIcon;
  title: string;
  hint?: string;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, hint, children }: Props): ReactNode {
  return (
    <Paper px="md" py={56}>
      <Stack align="center" ta="center" gap="xs" maw={420} mx="auto">
        <ThemeIcon variant="light" color="gray" size={44} radius="xl">
          <Icon size={22} />
        </ThemeIcon>
        <Text size="md" fw={600}>
          {title}
        </Text>
        {hint && <Text c="dimmed">{hint}</Text>}
        {children}
      </Stack>
    </Paper>
  );
}
