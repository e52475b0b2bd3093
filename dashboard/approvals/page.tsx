import { Tabs } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useNavigate, useParams } from 'react-router';
import { Page } from '../ui/page.tsx';
import classes from './desk.module.css';
import { Handoffs } from './handoffs.tsx';
import { History } from './history.tsx';
import { Pending } from './pending.tsx';
import { Questions } from './questions.tsx';
import { UnknownOutcomes } from './unknown-outcomes.tsx';
import { WaitingCount } from './waiting-count.tsx';

const PANELS = {
  pending: Pending,
  questions: Questions,
  outcomes: UnknownOutcomes,
  handoffs: Handoffs,
  history: History,
};
const TABS = Object.keys(PANELS) as (keyof typeof PANELS)[];

export function Component(): ReactNode {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const asked = useParams().tab;
  const current = TABS.find((tab) => tab === asked) ?? 'pending';
  const Panel = PANELS[current];

  return (
    <Page title={t('section.approvals')}>
      <Tabs className={classes.desk} value={current} onChange={(tab) => void navigate(`/approvals/${tab}`)}>
        <Tabs.List mb="md">
          {TABS.map((tab) => (
            <Tabs.Tab
              key={tab}
              value={tab}
              px={{ base: 8, sm: 'sm' }}
              rightSection={tab !== 'history' && <WaitingCount of={tab} />}
            >
              {t(`inbox.tab.${tab}`)}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={current}>
          <Panel />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
