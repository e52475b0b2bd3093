import { Button, Divider, Group, Loader, Stack, Text, Textarea } from '@mantine/core';
import { useState, type KeyboardEvent, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { AgentView } from '../../api/types.ts';
import type { Thread } from '../../client/index.ts';
import { useDraft } from '../http/use-draft.ts';
import { useResource } from '../http/use-resource.ts';
import { useMe } from '../shell/session.ts';
import { Conversation, textOf, useSpokenMessages, type Message } from '../ui/conversation.tsx';
import { Failure } from '../ui/failure.tsx';
import { Form } from '../ui/form.tsx';
import { Panel } from '../ui/panel.tsx';
import { DEMO_AGENT, SAMPLES } from './demo.ts';
import type { Playground } from './use-playground.ts';

export function Chat({ agent, playground }: { agent: AgentView; playground: Playground }): ReactNode {
  const { t } = useTranslation();
  const { submit, isBusy, draft, progress } = playground;
  const hasSamples = useMe().server.hasDemoShop && agent.name === DEMO_AGENT;
  const { value: text, onChange, drop } = useDraft(`playground message ${agent.name}`);
  const [sent, setSent] = useState({ content: '', after: 0 });
  const threadId = progress?.run.threadId;
  const said = useSpokenMessages(useResource<Thread>(threadId && `/threads/${threadId}`, { isLive: true }).data);

  // The stored thread lags, so the message just sent and the model's draft are added until it has them.
  const messages: Message[] = [...said];
  if (isBusy && sent.content && said.length === sent.after) messages.push({ role: 'user', content: sent.content });
  if (isBusy && draft && !said.slice(-1).some((last) => textOf(last).includes(draft)))
    messages.push({ role: 'assistant', content: draft });

  function say(message: string): void {
    if (isBusy || !message.trim()) return;
    setSent({ content: message, after: said.length });
    submit.send(async (start) => {
      const run = await start({ message });
      drop(message);
      return run;
    });
  }

  function sendOnEnter(event: KeyboardEvent): void {
    // While Chinese is being typed, Enter picks a candidate.
    if (event.key !== 'Enter' || event.shiftKey || event.ctrlKey || event.metaKey || event.nativeEvent.isComposing)
      return;
    event.preventDefault();
    say(text);
  }

  return (
    <Panel
      title={t('common.conversation')}
      aside={
        progress && (
          <Button variant="default" size="xs" onClick={playground.startOver}>
            {t('playground.startOver')}
          </Button>
        )
      }
    >
      <Stack p="md" gap="xs" mih={160}>
        {messages.length > 0 ? (
          <Conversation messages={messages} height="45dvh" />
        ) : (
          <Text c="dimmed">{agent.description ?? t('playground.empty')}</Text>
        )}
        {isBusy && <Loader type="dots" size="sm" role="status" aria-label={t('status.running')} />}
        {hasSamples &&
          messages.length === 0 &&
          SAMPLES.map((name) => (
            <Button
              key={name}
              variant="light"
              justify="start"
              fw={400}
              h="auto"
              py={10}
              styles={{ label: { whiteSpace: 'normal', textAlign: 'start', lineHeight: 1.3 } }}
              onClick={() => say(t(`playground.sample.${name}`))}
            >
              {t(`playground.sample.${name}`)}
            </Button>
          ))}
        <Failure error={submit.error} />
      </Stack>
      <Divider />
      <Form onSubmit={() => say(text)}>
        <Group p="sm" gap="xs" wrap="nowrap" align="end">
          <Textarea
            flex={1}
            aria-label={t('playground.message')}
            placeholder={t('playground.message')}
            autosize
            maxRows={6}
            value={text}
            onChange={onChange}
            onKeyDown={sendOnEnter}
          />
          <Button type="submit" disabled={isBusy}>
            {t('common.send')}
          </Button>
        </Group>
      </Form>
    </Panel>
  );
}
