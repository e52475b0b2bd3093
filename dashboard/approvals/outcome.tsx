import { Alert, Anchor, Badge, Text } from '@mantine/core';
import i18next from 'i18next';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { Approval } from '../../client/index.ts';
import { useSay } from '../text/say.tsx';
import { formatMoney } from '../ui/format.ts';
import { Status } from '../ui/status.tsx';
import { sumOf } from './money.ts';

type Outcome = NonNullable<Approval['outcome']>;

/** Approved is not paid, so only what was carried out is green. */
const COLORS: Record<Outcome['status'], string> = {
  under_way: 'blue',
  accepted: 'blue',
  done: 'teal',
  partly_done: 'yellow',
  not_done: 'red',
  unknown: 'yellow',
  undone: 'gray',
};

const wordsFor = (approval: Approval): 'payment' | 'action' => (sumOf(approval) ? 'payment' : 'action');

/** How a request stands: its outcome once it has one, and until then its status. */
export function Standing({ approval }: { approval: Approval }): ReactNode {
  const { t } = useTranslation();
  const { outcome, status } = approval;
  if (!outcome) return <Status of={status} />;
  return <Badge color={COLORS[outcome.status]}>{t(`became.${wordsFor(approval)}.${outcome.status}`)}</Badge>;
}

export function outcomeSentence({ status, paid }: Outcome): string {
  if (!paid) return i18next.t(`became.said.${status}`);
  return i18next.t(status === 'done' ? 'became.paid' : 'became.partPaid', { sum: formatMoney(paid) });
}

export function OutcomeNotice({ outcome, lead }: { outcome: Outcome; lead: string }): ReactNode {
  const { t } = useTranslation();
  const say = useSay();
  const { status, error, callId } = outcome;
  return (
    <Alert color={COLORS[status]} py="xs">
      {lead} {outcomeSentence(outcome)}{' '}
      {status === 'unknown' && (
        <Anchor component={Link} to={`/approvals/outcomes?id=${callId}`} c="inherit" fw={600} underline="always">
          {t('became.lookUp')}
        </Anchor>
      )}
      {error && <Text className="prose">{say(error.message)}</Text>}
    </Alert>
  );
}

/** What was paid can still fail or be undone, so only a request that will never be carried out is final. */
export function mayChange({ status }: Approval): boolean {
  return status === 'pending' || status === 'approved';
}
