import { SimpleGrid, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval } from '../../client/index.ts';
import type { List } from '../http/use-list.ts';
import { WordsOf } from '../text/say.tsx';
import { Section } from '../ui/page.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';
import { Time } from '../ui/time.tsx';
import { Facts, PlainValue } from '../ui/values.tsx';
import { Card, ThreadSection } from './card.tsx';
import { Decide } from './decide.tsx';
import { InboxList, type Row } from './inbox-list.tsx';
import { Request } from './request.tsx';
import { Signatures } from './signatures.tsx';

export function ApprovalList(props: {
  list: List<Approval>;
  empty: ReactNode;
  row: (item: Approval) => Row;
}): ReactNode {
  return (
    <InboxList {...props} path="/approvals" isLive={({ status }) => status === 'pending'}>
      {(approval) => (
        <WordsOf agent={approval.agent}>
          <Card
            title={approval.summary ?? approval.tool}
            badge={<Status of={approval.status} />}
            footer={<Decide approval={approval} hasShortcuts />}
          >
            <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg">
              <Stack gap="lg">
                <Request approval={approval} />
                <Signatures approval={approval} />
              </Stack>
              <ApprovalFacts approval={approval} />
            </SimpleGrid>
            <ThreadSection id={approval.parentThreadId ?? approval.threadId} />
          </Card>
        </WordsOf>
      )}
    </InboxList>
  );
}

function ApprovalFacts({ approval }: { approval: Approval }): ReactNode {
  const { t } = useTranslation();
  const { userId, facts, createdAt, expiresAt, status, runId } = approval;
  return (
    <Section title={t(approval.revision > 1 ? 'approval.factsBeforeEdit' : 'approval.facts')}>
      <Facts
        of={[
          [t('common.customer'), userId],
          ...Object.entries(facts).map(([label, value]) => [label, <PlainValue key={label} value={value} />] as const),
          [t('approval.asked'), <Time key="asked" at={createdAt} />],
          [t('approval.expires'), status === 'pending' && expiresAt && <Time key="expires" at={expiresAt} />],
          [t('common.run'), <RunLink key="run" id={runId} />],
        ]}
      />
    </Section>
  );
}
