import { Box, Divider, Group, Paper, Stack, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Thread } from '../../client/index.ts';
import { useResource } from '../http/use-resource.ts';
import { Conversation, useSpokenMessages } from '../ui/conversation.tsx';
import { Failure } from '../ui/failure.tsx';
import { Section } from '../ui/page.tsx';

interface Props {
  title: string;
  badge?: ReactNode;
  /** Stays in view, however long the card is. */
  footer: ReactNode;
  children: ReactNode;
}

/** Something that waits for a person. */
export function Card({ title, badge, footer, children }: Props): ReactNode {
  return (
    <Paper component="article">
      <Group justify="space-between" wrap="nowrap" align="start" p="md">
        <Title order={2} className="prose">
          {title}
        </Title>
        {badge}
      </Group>
      <Divider />
      <Stack p="md" gap="lg">
        {children}
      </Stack>
      <Box pos="sticky" bottom={0} bg="var(--mantine-color-body)" bdrs="0 0 8px 8px">
        <Divider />
        <Stack p="md" gap="xs">
          {footer}
        </Stack>
      </Box>
    </Paper>
  );
}

/** The thread's conversation, or nothing if its agent holds none. */
export function ThreadSection({ id }: { id: string }): ReactNode {
  const { t } = useTranslation();
  const thread = useResource<Thread>(`/threads/${id}`, { isLive: true });
  const messages = useSpokenMessages(thread.data);
  if (messages.length === 0) return <Failure error={thread.error} />;
  return (
    <Section title={t('common.conversation')}>
      <Conversation messages={messages} />
    </Section>
  );
}
