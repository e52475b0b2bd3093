import { Alert, Anchor, Badge, Button, Group, Text } from '@mantine/core';
import { Headset } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { HandoffView } from '../../api/types.ts';
import type { Approval, Page } from '../../client/index.ts';
import { withQuery } from '../../client/transport.ts';
import { useRequiredText } from '../forms/use-required-text.tsx';
import { transport } from '../http/client.ts';
import { useList, type List } from '../http/use-list.ts';
import { useResource } from '../http/use-resource.ts';
import { useWrite } from '../http/use-write.tsx';
import { useMay } from '../shell/session.ts';
import { useSay, useSayFor, type Say } from '../text/say.tsx';
import { Empty } from '../ui/empty.tsx';
import { Failure } from '../ui/failure.tsx';
import { Form } from '../ui/form.tsx';
import { humanize } from '../ui/format.ts';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';
import { Facts } from '../ui/values.tsx';
import { Card, ConversationSection } from './card.tsx';
import { InboxList, type Row } from './inbox-list.tsx';
import { useTitleOf } from './request.tsx';
import { INBOX_LISTS } from './waiting-count.tsx';

/** A reason is often a code, such as ASKED_FOR_PERSON. */
function titleOf({ reason }: HandoffView, say: Say): string {
  const isBareCode = say(reason) === reason && /^[A-Z_]+$|^[a-z_]+$/.test(reason);
  return isBareCode ? humanize(reason.toLowerCase()) : say(reason);
}

/** A report may end with a transcript, for a ticket. Here the conversation itself is shown. */
function summaryOf({ summary, conversationId }: HandoffView, say: Say): string {
  return say(conversationId ? summary.split(/\n(?:user|assistant): /, 1).join() : summary);
}

export function Handoffs(): ReactNode {
  const { t } = useTranslation();
  const list = useList<HandoffView>(...INBOX_LISTS.handoffs);
  return (
    <HandoffList list={list} empty={<Empty icon={Headset} title={t('handoff.none')} hint={t('handoff.noneHint')} />} />
  );
}

export function HandoffList(props: { list: List<HandoffView>; empty: ReactNode }): ReactNode {
  const sayFor = useSayFor();
  const rowOf = (handoff: HandoffView): Row => ({
    title: summaryOf(handoff, sayFor(handoff.agent)) || titleOf(handoff, sayFor(handoff.agent)),
    hint: [handoff.userId, handoff.releasedBy].filter(Boolean).join(' · '),
    badge: (handoff.status === 'released' || handoff.unanswered > 0) && <Standing handoff={handoff} />,
  });
  return (
    <InboxList {...props} row={rowOf} path="/handoffs" isLive={({ status }) => status === 'open'}>
      {(handoff) => <Handoff handoff={handoff} />}
    </InboxList>
  );
}

function Standing({ handoff: { status, unanswered } }: { handoff: HandoffView }): ReactNode {
  const { t } = useTranslation();
  if (status === 'open' && unanswered > 0) return <Badge color="red">{t('conversation.newMessage')}</Badge>;
  return <Status of={status} />;
}

function Handoff({ handoff }: { handoff: HandoffView }): ReactNode {
  const { t } = useTranslation();
  const say = useSay();
  const title = [titleOf(handoff, say), handoff.userId].filter(Boolean).join(' · ');
  return (
    <Card
      title={title}
      badge={<Standing handoff={handoff} />}
      footer={<Reply handoff={handoff} about={title} />}
      showsEnd
    >
      <Facts
        of={[
          [t('handoff.summary'), summaryOf(handoff, say) || null],
          [t('common.run'), <RunLink key="run" id={handoff.runId} />],
        ]}
      />
      <ConversationSection runId={handoff.runId} />
      {handoff.status === 'open' && handoff.conversationId && <PendingRequests threadId={handoff.conversationId} />}
    </Card>
  );
}

/** If the customer withdraws one of these now, only staff will hear it. */
function PendingRequests({ threadId }: { threadId: string }): ReactNode {
  const { t } = useTranslation();
  const requestTitle = useTitleOf();
  const { data: page } = useResource<Page<Approval>>(withQuery('/approvals', { status: 'pending', threadId }), {
    isLive: true,
  });
  if (!page?.data.length) return null;
  return (
    <Alert color="yellow" py="xs" title={t('handoff.stillPending')}>
      {page.data.map((approval) => (
        <Anchor
          key={approval.id}
          component={Link}
          to={`/approvals/pending?id=${approval.id}`}
          display="block"
          c="inherit"
          underline="always"
        >
          {requestTitle(approval)}
        </Anchor>
      ))}
    </Alert>
  );
}

function Reply({ handoff, about }: { handoff: HandoffView; about: string }): ReactNode {
  const { id, status, threadId, conversationId, releasedBy } = handoff;
  const { t } = useTranslation();
  const mayDecide = useMay('decide');
  const holdsConversation = conversationId === threadId;
  const text = useRequiredText(`reply ${id}`, t('handoff.needsReply'), {
    label: t('handoff.reply'),
    description: !holdsConversation && t('handoff.agentStays'),
  });
  const reply = useWrite({
    about,
    action: () => text.submit((message) => transport.post(`/handoffs/${id}/replies`, { message })),
  });
  const release = useWrite({ about, action: () => transport.post(`/handoffs/${id}/release`) });
  if (!mayDecide && status === 'open')
    return (
      <Text c="dimmed" role="status">
        {t('approval.readOnly')}
      </Text>
    );
  if (status === 'released')
    return (
      <>
        <Text c="dimmed" role="status">
          {releasedBy && t('handoff.closedBy', { by: releasedBy })} {holdsConversation && t('handoff.released')}
        </Text>
        <Failure error={reply.error} />
        {text.isTyped && text.control}
      </>
    );

  return (
    <Form onSubmit={() => conversationId && reply.send()}>
      {conversationId ? text.control : <Text c="dimmed">{t('handoff.noConversation')}</Text>}
      <Failure error={reply.error ?? release.error} />
      <Group gap="xs">
        {conversationId && (
          <Button type="submit" loading={reply.isPending}>
            {t('common.send')}
          </Button>
        )}
        <Button variant="default" loading={release.isPending} disabled={reply.isPending} onClick={() => release.send()}>
          {t(holdsConversation ? 'handoff.release' : 'handoff.close')}
        </Button>
      </Group>
    </Form>
  );
}
