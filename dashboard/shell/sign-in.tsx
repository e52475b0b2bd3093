import { Alert, Button, Center, Group, Paper, Stack, Text, TextInput, Title } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useSearchParams } from 'react-router';
import { hasStatus } from '../http/client.ts';
import { Form } from '../ui/form.tsx';
import { Logo } from './logo.tsx';
import { Preferences } from './preferences.tsx';
import { changeSession } from './session.ts';

export function SignIn(): ReactNode {
  const { t } = useTranslation();
  const [params] = useSearchParams();
  const [key, setKey] = useInputState('');
  // Reloading drops whatever was cached for the person who was signed in before.
  const signIn = useMutation({
    mutationFn: () => changeSession('/sign-in', { key }),
    onSuccess: () => location.reload(),
  });

  return (
    <Center component="main" mih="100dvh" p="md">
      <Stack w={400} maw="100%">
        <Group justify="space-between">
          <Logo />
          <Preferences />
        </Group>
        <Paper p="xl">
          <Form onSubmit={() => signIn.mutate()}>
            <Title>{t('shell.signIn')}</Title>
            {params.get('link') === 'spent' && <Alert color="yellow">{t('shell.linkSpent')}</Alert>}
            <TextInput
              type="password"
              label={t('shell.key')}
              autoComplete="current-password"
              autoFocus
              required
              value={key}
              onChange={setKey}
              error={hasStatus(signIn.error, 401) ? t('shell.wrongKey') : signIn.error?.message}
            />
            <Button type="submit" loading={signIn.isPending || signIn.isSuccess}>
              {t('shell.signIn')}
            </Button>
            <Text c="dimmed">{t('shell.keyHint')}</Text>
          </Form>
        </Paper>
      </Stack>
    </Center>
  );
}
