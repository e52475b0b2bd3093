import { Button, Group, Text, Textarea } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { Headset } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { HandoffView } from '../../api/types.ts';
import { transport } from '../http/client.ts';
import { useAgent } from '../http/use-agents.ts';
import { useList } from '../http/use-list.ts';
import { useMay } from '../shell/session.ts';
import { Empty } from '../ui/empty.tsx';
import { notifyFailure } from '../ui/failure.tsx';
import { Form } from '../ui/form.tsx';
import { humanize } from '../ui/format.ts';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';
import { Facts } from '../ui/values.tsx';
import { Card, ThreadSection } from './card.tsx';
import { InboxList } from './inbox-list.tsx';
import { INBOX_LISTS } from './waiting-count.tsx';

/** A reason is often a code, such as ASKED_FOR_PERSON. */
const titleOf = ({ reason }: HandoffView): string =>
  /^[A-Z_]+$|^[a-z_]+$/.test(reason) ? humanize(reason.toLowerCase()) : reason;

export function Handoffs(): ReactNode {
  const { t } = useTranslation();
  const list = useList<HandoffView>(...INBOX_LISTS.handoffs);
  return (
    <InboxList
      list={list}
      row={(handoff) => ({ title: handoff.summary || titleOf(handoff), hint: handoff.userId })}
      empty={<Empty icon={Headset} title={t('handoff.none')} hint={t('handoff.noneHint')} />}
      path="/handoffs"
      isLive={({ status }) => status === 'open'}
    >
      {(handoff) => (
        <Card title={titleOf(handoff)} badge={<Status of={handoff.status} />} footer={<Reply handoff={handoff} />}>
          <Facts
            of={[
              [t('common.customer'), handoff.userId],
              [t('handoff.summary'), handoff.summary],
              [t('common.run'), <RunLink key="run" id={handoff.runId} />],
            ]}
          />
          <ThreadSection id={handoff.threadId} />
        </Card>
      )}
    </InboxList>
  );
}

function Reply({ handoff: { id, status, agent } }: { handoff: HandoffView }): ReactNode {
  const { t } = useTranslation();
  const mayDecide = useMay('decide');
  const hasConversation = Boolean(useAgent(agent)?.conversationField);
  const [message, setMessage] = useInputState('');
  const reply = useMutation({
    mutationFn: () => transport.post(`/handoffs/${id}/replies`, { message }),
    onSuccess: () => setMessage(''),
    onError: notifyFailure,
  });
  const release = useMutation({ mutationFn: () => transport.post(`/handoffs/${id}/release`), onError: notifyFailure });
  if (status === 'released' || !mayDecide)
    return (
      <Text c="dimmed" role="status">
        {t(status === 'released' ? 'handoff.released' : 'approval.readOnly')}
      </Text>
    );

  return (
    <Form onSubmit={() => reply.mutate()}>
      {hasConversation && (
        <Textarea label={t('handoff.reply')} required autosize maxRows={6} value={message} onChange={setMessage} />
      )}
      <Group gap="xs">
        {hasConversation && (
          <Button type="submit" loading={reply.isPending}>
            {t('common.send')}
          </Button>
        )}
        <Button variant="default" loading={release.isPending} onClick={() => release.mutate()}>
          {t('handoff.release')}
        </Button>
      </Group>
    </Form>
  );
}
