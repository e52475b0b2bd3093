import { Group, Stack } from '@mantine/core';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { AnswerView, HandoffView } from '../../api/types.ts';
import type { Approval } from '../../client/index.ts';
import { useFilters } from '../http/filters.ts';
import { useAgentNames } from '../http/use-agents.ts';
import { useList } from '../http/use-list.ts';
import { WordsOf } from '../text/say.tsx';
import { DataTable } from '../ui/data-table.tsx';
import { Empty } from '../ui/empty.tsx';
import { ChoiceFilter, Filters, PeriodFilter, StatusFilter, TextFilter } from '../ui/filters.tsx';
import { Paged } from '../ui/paged.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Time } from '../ui/time.tsx';
import { PlainValue } from '../ui/values.tsx';
import { Question } from './answer.tsx';
import { ApprovalList } from './approval-list.tsx';
import { HandoffList } from './handoffs.tsx';
import { Standing } from './outcome.tsx';
import { useView } from './use-view.tsx';

const STATUSES = ['approved', 'rejected', 'expired', 'withdrawn'] as const;
const LISTS = { requests: Requests, handoffs: PastHandoffs, answers: Answers };

export function History(): ReactNode {
  const { t } = useTranslation();
  const [view, switcher] = useView(['requests', 'handoffs', 'answers']);
  const agents = useAgentNames();
  const filters = useFilters('q', 'from', 'to', ...(view === 'requests' ? ['status', 'agent'] : []));
  const Shown = LISTS[view];

  return (
    <Stack>
      <Filters>
        <Group flex="none" w={{ base: '100%', sm: 'auto' }} maw="none" pt={{ sm: 24 }}>
          {switcher}
        </Group>
        <TextFilter name="q" label={t('common.search')} example={t('inbox.searchExample')} />
        {view === 'requests' && <StatusFilter among={STATUSES} />}
        {view === 'requests' && <ChoiceFilter name="agent" label={t('common.agent')} options={agents} />}
        <PeriodFilter />
      </Filters>
      <Shown filters={filters} empty={<Empty icon={Search} title={t('inbox.noHistory')} filters={filters} />} />
    </Stack>
  );
}

interface Props {
  filters: Record<string, string>;
  empty: ReactNode;
}

function Requests({ filters, empty }: Props): ReactNode {
  const list = useList<Approval>('/approvals', { status: 'settled', ...filters }, { isLive: false });
  const hintOf = ({ userId, decisions }: Approval): string =>
    [userId, ...new Set(decisions.map(({ by }) => by))].filter(Boolean).join(' · ');
  return (
    <ApprovalList
      list={list}
      empty={empty}
      row={(approval) => ({ hint: hintOf(approval), badge: <Standing approval={approval} /> })}
    />
  );
}

function PastHandoffs({ filters, empty }: Props): ReactNode {
  return <HandoffList list={useList<HandoffView>('/handoffs', filters, { isLive: false })} empty={empty} />;
}

function Answers({ filters, empty }: Props): ReactNode {
  const { t } = useTranslation();
  const list = useList<AnswerView>('/answers', filters, { isLive: false });
  function asked({ agent, question }: AnswerView): ReactNode {
    return (
      <WordsOf agent={agent}>
        <Question value={question} />
      </WordsOf>
    );
  }
  return (
    <Paged list={list} empty={empty}>
      {(items) => (
        <DataTable
          items={items}
          columns={[
            { title: t('question.question'), cell: asked, width: '40%' },
            {
              title: t('question.answer'),
              cell: ({ answer }) => (
                <div className="prose">
                  <PlainValue value={answer} />
                </div>
              ),
            },
            { title: t('question.by'), cell: ({ by }) => by },
            { title: t('common.customer'), cell: ({ userId }) => userId },
            { title: t('question.answered'), cell: ({ answeredAt }) => <Time at={answeredAt} /> },
            { title: t('common.run'), cell: ({ runId }) => <RunLink id={runId} /> },
          ]}
        />
      )}
    </Paged>
  );
}
