import { ActionIcon, Alert, AppShell, Avatar, Box, Burger, Group, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Outlet, useMatch } from 'react-router';
import { FollowedOutcomes } from '../approvals/followed-outcomes.tsx';
import { notifyFailure } from '../ui/failure.tsx';
import { useIsWide } from '../ui/use-is-wide.ts';
import { Logo } from './logo.tsx';
import { Navigation } from './navigation.tsx';
import { Preferences } from './preferences.tsx';
import { changeSession, useMe } from './session.ts';

export function Layout(): ReactNode {
  const { t } = useTranslation();
  const [isOpen, menu] = useDisclosure();
  const isWide = useIsWide();
  const { isUnverified, permissions } = useMe();
  const isDeciding = useMatch('/approvals/*') && permissions.includes('decide');

  return (
    <AppShell
      header={{ height: 52 }}
      navbar={{ width: 208, breakpoint: 'md', collapsed: { mobile: !isOpen } }}
      padding={{ base: 'sm', sm: 'lg' }}
    >
      <AppShell.Header px="md">
        <Group h="100%" gap="sm" wrap="nowrap">
          <Burger
            opened={isOpen}
            onClick={menu.toggle}
            hiddenFrom="md"
            size="sm"
            aria-label={t('shell.menu')}
            aria-expanded={isOpen}
          />
          <Logo />
          <Box ml="auto">
            <Preferences />
          </Box>
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="xs" inert={!isWide && !isOpen}>
        <AppShell.Section grow>
          <Navigation onNavigate={menu.close} />
        </AppShell.Section>
        <Account />
      </AppShell.Navbar>
      <AppShell.Main>
        <Box maw={1440} mx="auto">
          {isUnverified && isDeciding && (
            <Alert color="yellow" mb="md">
              {t('people.unverified')}
            </Alert>
          )}
          <Outlet />
          <FollowedOutcomes />
        </Box>
      </AppShell.Main>
    </AppShell>
  );
}

function Account(): ReactNode {
  const { t } = useTranslation();
  const { name, role, tenant } = useMe();
  const signOut = useMutation({
    mutationFn: () => changeSession('/sign-out'),
    onSuccess: () => location.assign('/'),
    onError: notifyFailure,
  });

  return (
    <Group gap="xs" p={6} wrap="nowrap">
      <Avatar name={name} color="indigo" size={32} aria-hidden />
      <Box flex={1} miw={0}>
        <Text fw={500} truncate>
          {name}
        </Text>
        <Text size="xs" c="dimmed" truncate>
          {t(`role.${role}`)} · {tenant}
        </Text>
      </Box>
      <ActionIcon
        variant="subtle"
        color="gray"
        aria-label={t('shell.signOut')}
        title={t('shell.signOut')}
        onClick={() => signOut.mutate()}
      >
        <LogOut size={16} />
      </ActionIcon>
    </Group>
  );
}
