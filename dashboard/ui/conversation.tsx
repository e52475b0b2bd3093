import { Box, Stack, Text } from '@mantine/core';
import { useEffect, useRef, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Thread } from '../../client/index.ts';
import { useAgent } from '../http/use-agents.ts';

export interface Message {
  role: 'system' | 'developer' | 'user' | 'assistant' | 'tool';
  content: string | { text?: string }[] | null;
  /** The member of staff who wrote it. */
  by?: string | null;
  isQueued?: boolean;
}

export function textOf({ content }: Message): string {
  return Array.isArray(content) ? content.map(({ text }) => text ?? '').join('') : (content ?? '');
}

/** What the customer and the agent said to each other, without prompts and tool results. */
export function useSpokenMessages(thread: Pick<Thread, 'agent' | 'state'> | undefined): Message[] {
  const field = useAgent(thread?.agent)?.conversationField;
  const messages = (field ? (thread?.state[field] ?? []) : []) as Message[];
  return messages.filter((message) => ['user', 'assistant'].includes(message.role) && textOf(message));
}

/** Keeps its latest message in view. With a height of `none`, that is for what holds it to do. */
export function Conversation({ messages, height = 320 }: { messages: Message[]; height?: number | string }): ReactNode {
  const { t } = useTranslation();
  const log = useRef<HTMLDivElement>(null);
  const latest = messages.slice(-1).map(textOf).join();
  useEffect(() => {
    log.current?.scrollTo({ top: log.current.scrollHeight });
  }, [messages.length, latest]);

  return (
    <Stack
      ref={log}
      role="log"
      aria-label={t('common.conversation')}
      tabIndex={0}
      gap="xs"
      style={{ maxHeight: height, overflowY: 'auto' }}
    >
      {messages.map((message, index) => (
        <Bubble key={index} message={message} />
      ))}
    </Stack>
  );
}

function Bubble({ message }: { message: Message }): ReactNode {
  const { t } = useTranslation();
  const isUser = message.role === 'user';
  const color = isUser ? 'indigo' : message.by ? 'teal' : 'gray';
  return (
    <Box maw="88%" style={{ alignSelf: isUser ? 'end' : 'start' }}>
      <Text size="xs" c="dimmed" ta={isUser ? 'end' : 'start'} px={4} mb={2}>
        {message.by ? t('conversation.staff', { by: message.by }) : t(`speaker.${message.role}`)}
        {message.isQueued && ` · ${t('conversation.queued')}`}
      </Text>
      <Text className="prose" px="sm" py={8} bdrs="md" bg={`var(--mantine-color-${color}-light)`}>
        {textOf(message)}
      </Text>
    </Box>
  );
}
