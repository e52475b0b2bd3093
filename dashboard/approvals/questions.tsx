import { Text } from '@mantine/core';
import { MessageCircleQuestionMark } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun, Run } from '../../client/index.ts';
import { useList } from '../http/use-list.ts';
import { useSayFor } from '../text/say.tsx';
import { Empty } from '../ui/empty.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';
import { Facts } from '../ui/values.tsx';
import { Answer, questionText } from './answer.tsx';
import { Card, ConversationSection } from './card.tsx';
import { InboxList, type Row } from './inbox-list.tsx';
import { INBOX_LISTS } from './waiting-count.tsx';

export function Questions(): ReactNode {
  const { t } = useTranslation();
  const list = useList<ListedRun>(...INBOX_LISTS.questions);
  const sayFor = useSayFor();
  const rowOf = ({ agent, userId, interrupts: [first] }: ListedRun): Row => ({
    title: sayFor(agent)(questionText(first?.value) ?? t('question.title', { agent })),
    hint: userId ?? agent,
  });
  return (
    <InboxList
      list={list}
      row={rowOf}
      empty={<Empty icon={MessageCircleQuestionMark} title={t('question.none')} hint={t('question.noneHint')} />}
      path="/runs"
      isLive={({ finishedAt }: Run) => !finishedAt}
    >
      {({ id, agent, userId, status, interrupts }) => (
        <Card
          title={t('question.title', { agent })}
          badge={<Status of={status} />}
          footer={
            interrupts.length > 0 ? (
              interrupts.map((question) => <Answer key={question.id} runId={id} question={question} />)
            ) : (
              <Text c="dimmed" role="status">
                {t('question.closed')}
              </Text>
            )
          }
        >
          <Facts
            of={[
              [t('common.customer'), userId],
              [t('common.run'), <RunLink key="run" id={id} />],
            ]}
          />
          <ConversationSection runId={id} />
        </Card>
      )}
    </InboxList>
  );
}
