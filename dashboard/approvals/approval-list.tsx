import { Alert, SimpleGrid, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval } from '../../client/index.ts';
import type { List } from '../http/use-list.ts';
import { useSay } from '../text/say.tsx';
import { Section } from '../ui/page.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Time } from '../ui/time.tsx';
import { Facts, PlainValue } from '../ui/values.tsx';
import { Card, ConversationSection, useConversation } from './card.tsx';
import { Decide } from './decide.tsx';
import { InboxList, type Row } from './inbox-list.tsx';
import { mayChange, Standing } from './outcome.tsx';
import { Request, useTitleOf } from './request.tsx';
import { Signatures } from './signatures.tsx';

interface Props {
  list: List<Approval>;
  empty: ReactNode;
  toolbar?: ReactNode;
  row: (item: Approval) => Omit<Row, 'title'>;
}

export function ApprovalList({ row, ...props }: Props): ReactNode {
  const titleOf = useTitleOf();
  return (
    <InboxList
      {...props}
      row={(approval) => ({ title: titleOf(approval), ...row(approval) })}
      path="/approvals"
      isLive={mayChange}
    >
      {(approval: Approval) => (
        <Card
          title={titleOf(approval)}
          badge={<Standing approval={approval} />}
          footer={<Decide approval={approval} hasShortcuts />}
        >
          {approval.laterMessages > 0 && <LaterMessages approval={approval} />}
          <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg">
            <Stack gap="lg">
              <Request approval={approval} />
              <Signatures approval={approval} />
            </Stack>
            <ApprovalFacts approval={approval} />
          </SimpleGrid>
          <ConversationSection runId={approval.runId} />
        </Card>
      )}
    </InboxList>
  );
}

/** The customer may have changed their mind, and no agent reads a thread that is with staff. */
function LaterMessages({ approval: { runId, laterMessages } }: { approval: Approval }): ReactNode {
  const { t } = useTranslation();
  const { messages } = useConversation(runId);
  const latest = messages.filter(({ role }) => role === 'user').slice(-laterMessages);
  return (
    <Alert color="yellow" py="xs" title={t('approval.wroteSince')}>
      {latest.map(({ content }, index) => (
        <Text key={index} className="prose" lineClamp={3}>
          “{content}”
        </Text>
      ))}
    </Alert>
  );
}

function ApprovalFacts({ approval }: { approval: Approval }): ReactNode {
  const { t } = useTranslation();
  const say = useSay();
  const { userId, facts, createdAt, expiresAt, status, runId } = approval;
  return (
    <Section title={t(approval.revision > 1 ? 'approval.factsBeforeEdit' : 'approval.facts')}>
      <Facts
        of={[
          [t('common.customer'), userId],
          ...Object.entries(facts).map(
            ([label, value]) =>
              [say(label), <PlainValue key={label} value={typeof value === 'string' ? say(value) : value} />] as const,
          ),
          [t('approval.asked'), <Time key="asked" at={createdAt} />],
          [t('approval.expires'), status === 'pending' && expiresAt && <Time key="expires" at={expiresAt} />],
          [t('common.run'), <RunLink key="run" id={runId} />],
        ]}
      />
    </Section>
  );
}
