import { Paper, Stack, Text, ThemeIcon } from '@mantine/core';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';

interface Props {
  icon: LucideIcon;
  title: string;
  hint?: string;
  /** While any of these is set, the list is only filtered, and that is said in place of the title and the hint. */
  filters?: object;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, hint, filters = {}, children }: Props): ReactNode {
  const { t } = useTranslation();
  const isFiltered = Object.keys(filters).length > 0;
  return (
    <Paper px="md" py={56}>
      <Stack align="center" ta="center" gap="xs" maw={420} mx="auto">
        <ThemeIcon variant="light" color="gray" size={44} radius="xl">
          <Icon size={22} />
        </ThemeIcon>
        <Text size="md" fw={600}>
          {isFiltered ? t('common.noMatch') : title}
        </Text>
        {hint && !isFiltered && <Text c="dimmed">{hint}</Text>}
        {children}
      </Stack>
    </Paper>
  );
}
