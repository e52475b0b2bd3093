import { ActionIcon, Button, Group, useComputedColorScheme, useMantineColorScheme } from '@mantine/core';
import { Moon, Sun } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { chooseLanguage } from '../text/index.ts';

export function Preferences(): ReactNode {
  const { t, i18n } = useTranslation();
  const { toggleColorScheme } = useMantineColorScheme();
  const isDark = useComputedColorScheme() === 'dark';
  const [other, itsName] = i18n.language === 'en' ? (['zh-CN', '中文'] as const) : (['en', 'English'] as const);

  return (
    <Group gap={6} wrap="nowrap">
      <Button variant="default" size="xs" lang={other} onClick={() => chooseLanguage(other)}>
        {itsName}
      </Button>
      <ActionIcon
        variant="default"
        size={30}
        aria-label={t(isDark ? 'shell.light' : 'shell.dark')}
        onClick={toggleColorScheme}
      >
        {isDark ? <Sun size={16} /> : <Moon size={16} />}
      </ActionIcon>
    </Group>
  );
}
