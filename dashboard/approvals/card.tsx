import { Box, Divider, Group, Paper, Stack, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ConversationView } from '../../api/types.ts';
import { useResource } from '../http/use-resource.ts';
import { Conversation } from '../ui/conversation.tsx';
import { Failure } from '../ui/failure.tsx';
import { Section } from '../ui/page.tsx';
import classes from './desk.module.css';

interface Props {
  title: string;
  badge?: ReactNode;
  /** Stays in view, however long the card is. */
  footer: ReactNode;
  /** Where it is too long for the screen, it shows its end, and stays there as that grows. */
  showsEnd?: boolean;
  children: ReactNode;
}

/** Something that waits for a person. */
export function Card({ title, badge, footer, showsEnd = false, children }: Props): ReactNode {
  return (
    <Paper component="article" className={classes.card}>
      <Group justify="space-between" wrap="nowrap" align="start" p="md">
        <Title order={2} className="prose" lineClamp={4}>
          {title}
        </Title>
        {badge}
      </Group>
      <Divider />
      <Box className={classes.body} data-shows-end={showsEnd} tabIndex={0}>
        <Stack p="md" gap="lg">
          {children}
        </Stack>
      </Box>
      <Divider />
      <Stack p="md" gap="xs" className={classes.footer}>
        {footer}
      </Stack>
    </Paper>
  );
}

export function useConversation(runId: string): { messages: ConversationView['messages']; error: Error | null } {
  const { data, error } = useResource<ConversationView>(`/runs/${runId}/conversation`, { isLive: true });
  return { messages: data?.messages ?? [], error };
}

/** The conversation that led to a run, or nothing if none did. */
export function ConversationSection({ runId }: { runId: string }): ReactNode {
  const { t } = useTranslation();
  const { messages, error } = useConversation(runId);
  if (messages.length === 0) return <Failure error={error} />;
  return (
    <Section title={t('common.conversation')}>
      <Conversation messages={messages} height="none" />
    </Section>
  );
}
