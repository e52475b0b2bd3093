import { Alert, Button, Center, Divider, Group, Paper, Stack, Text, TextInput, Title } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useLocation, useSearchParams } from 'react-router';
import { hasStatus } from '../http/client.ts';
import { explain } from '../ui/failure.tsx';
import { Form } from '../ui/form.tsx';
import { Logo } from './logo.tsx';
import { Preferences } from './preferences.tsx';
import { changeSession, readSignInMethods } from './session.ts';

const OUTCOMES = ['refused', 'removed', 'failed', 'unavailable'] as const;

export function SignIn(): ReactNode {
  const { t } = useTranslation();
  const [params] = useSearchParams();
  const { pathname } = useLocation();
  const outcome = OUTCOMES.find((each) => each === params.get('signIn'));
  const kept = new URLSearchParams([...params].filter(([name]) => name !== 'signIn' && name !== 'link'));
  const next = kept.size > 0 ? `${pathname}?${String(kept)}` : pathname;
  const providerUrl = useQuery({ queryKey: ['sign-in methods'], queryFn: readSignInMethods, retry: true }).data?.oidc;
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
            {outcome && <Alert color="red">{t(`signIn.${outcome}`)}</Alert>}
            {providerUrl && (
              <>
                <Button component="a" href={`${providerUrl}?next=${encodeURIComponent(next)}`}>
                  {t('signIn.company')}
                </Button>
                <Divider label={t('signIn.orKey')} />
              </>
            )}
            <TextInput
              type="password"
              label={t('shell.key')}
              autoComplete="current-password"
              autoFocus
              required
              value={key}
              onChange={setKey}
              error={hasStatus(signIn.error, 401) ? t('shell.wrongKey') : signIn.error && explain(signIn.error)}
            />
            <Button
              type="submit"
              variant={providerUrl ? 'default' : undefined}
              loading={signIn.isPending || signIn.isSuccess}
            >
              {t('shell.signIn')}
            </Button>
            <Text c="dimmed">{t('shell.keyHint')}</Text>
          </Form>
        </Paper>
      </Stack>
    </Center>
  );
}
