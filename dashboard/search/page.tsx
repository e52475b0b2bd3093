import { Anchor, Button, Group, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { Approval, ListedRun, Page as PageOf, Payment } from '../../client/index.ts';
import { withQuery } from '../../client/transport.ts';
import { useFilters } from '../http/filters.ts';
import { useResource } from '../http/use-resource.ts';
import { PaymentTable } from '../ledger/payment-table.tsx';
import { RunTable } from '../runs/run-table.tsx';
import { useMay } from '../shell/session.ts';
import { Empty } from '../ui/empty.tsx';
import { ExportButton } from '../ui/export-button.tsx';
import { TextFilter } from '../ui/filters.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { ApprovalTable } from './approval-table.tsx';
import { EraseButton } from './erase.tsx';
import { ThreadPanel } from './thread-panel.tsx';

const ROWS = 10;
const CONVERSATIONS = 2;

export function Component(): ReactNode {
  const { t } = useTranslation();
  const { q } = useFilters('q');
  const runs = useResource<PageOf<ListedRun>>(q && withQuery('/runs', { q, limit: ROWS }));
  const [user, ...others] = new Set(runs.data?.data.flatMap(({ userId }) => userId ?? []));

  return (
    <Page title={t('section.search')} actions={<EraseButton of="users" id={others.length > 0 ? undefined : user} />}>
      <div role="search">
        <TextFilter name="q" label={t('search.label')} isMain />
      </div>
      {q ? (
        <Loaded query={runs}>
          {(page) =>
            page.data.length > 0 ? (
              <Results q={q} runs={page} />
            ) : (
              <Empty icon={Search} title={t('search.nothing')} hint={t('search.nothingHint')} />
            )
          }
        </Loaded>
      ) : (
        <Empty icon={Search} title={t('search.begin')} hint={t('search.beginHint')} />
      )}
    </Page>
  );
}

function Results({ q, runs }: { q: string; runs: PageOf<ListedRun> }): ReactNode {
  const { t } = useTranslation();
  const mayInspect = useMay('inspect');
  // A refund has a thread of its own, and the customer spoke on the one that started it.
  const threadIds = [...new Set(runs.data.map(({ parentThreadId, threadId }) => parentThreadId ?? threadId))];
  return (
    <>
      <Found title={t('section.runs')} all={withQuery('/runs', { q })} hasMore={runs.nextCursor !== null}>
        <RunTable runs={runs.data} />
      </Found>
      {mayInspect && <Records q={q} />}
      <Found title={t('search.conversations')} hasMore={threadIds.length > CONVERSATIONS} shown={CONVERSATIONS}>
        <SimpleGrid cols={{ base: 1, md: CONVERSATIONS }}>
          {threadIds.slice(0, CONVERSATIONS).map((id) => (
            <ThreadPanel key={id} id={id} />
          ))}
        </SimpleGrid>
      </Found>
    </>
  );
}

function Records({ q }: { q: string }): ReactNode {
  const { t } = useTranslation();
  const approvals = useResource<PageOf<Approval>>(withQuery('/approvals', { about: q, limit: ROWS }));
  const payments = useResource<PageOf<Payment>>(withQuery('/ledger', { q, limit: ROWS }));
  const none = <Text c="dimmed">{t('search.none')}</Text>;
  return (
    <>
      <Found title={t('section.approvals')} hasMore={Boolean(approvals.data?.nextCursor)}>
        <Loaded query={approvals}>{({ data }) => (data.length > 0 ? <ApprovalTable approvals={data} /> : none)}</Loaded>
      </Found>
      <Found
        title={t('ledger.payments')}
        all={withQuery('/ledger', { q })}
        hasMore={Boolean(payments.data?.nextCursor)}
      >
        <Loaded query={payments}>{({ data }) => (data.length > 0 ? <PaymentTable payments={data} /> : none)}</Loaded>
      </Found>
      <Found title={t('run.audit')} hasMore={false}>
        <Group gap="xs">
          <Button component={Link} to={withQuery('/audit', { q })} variant="default" size="xs">
            {t('search.trail')}
          </Button>
          <ExportButton of="/audit" format="csv" filters={{ q }} />
        </Group>
      </Found>
    </>
  );
}

interface FoundProps {
  title: string;
  /** The list that has every match. */
  all?: string;
  hasMore: boolean;
  shown?: number;
  children: ReactNode;
}

function Found({ title, all, hasMore, shown = ROWS, children }: FoundProps): ReactNode {
  const { t } = useTranslation();
  return (
    <Stack component="section" aria-label={title} gap="xs">
      <Group gap="sm" align="baseline">
        <Title order={2}>{title}</Title>
        {hasMore && <Text c="dimmed">{t('search.newest', { count: shown })}</Text>}
        {hasMore && all && (
          <Anchor component={Link} to={all}>
            {t('search.all')}
          </Anchor>
        )}
      </Group>
      {children}
    </Stack>
  );
}
