/** An approver has moved on by the time that a payment is refused. So what they approve is followed until it is carried out. */
import { useEffect, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval } from '../../client/index.ts';
import { hasStatus } from '../http/client.ts';
import { useDraft } from '../http/use-draft.ts';
import { useResource } from '../http/use-resource.ts';
import { useSayFor } from '../text/say.tsx';
import { useAnnounce } from '../ui/use-announce.tsx';
import { outcomeSentence } from './outcome.tsx';
import { useTitleOf } from './request.tsx';

/** A call can wait for days, for a paused agent or a shop that is down. Only the oldest are asked about meanwhile. */
const MOST_AT_ONCE = 10;

export function useFollowed(): { ids: string[]; follow: (id: string) => void; leave: (id: string) => void } {
  const { value, change } = useDraft('followed approvals');
  const without = (ids: string, id: string): string => ids.replace(`${id} `, '');
  return {
    ids: value.split(' ').filter(Boolean),
    follow: (id) => change((ids) => `${without(ids, id)}${id} `),
    leave: (id) => change((ids) => without(ids, id)),
  };
}

/** Draws nothing but notices. */
export function FollowedOutcomes(): ReactNode {
  const { ids, leave } = useFollowed();
  return ids.slice(0, MOST_AT_ONCE).map((id) => <Followed key={id} id={id} onEnd={() => leave(id)} />);
}

function Followed({ id, onEnd }: { id: string; onEnd: () => void }): ReactNode {
  const { t } = useTranslation();
  const [announce, titleOf, sayFor] = [useAnnounce(), useTitleOf(), useSayFor()];
  const { data: approval, error } = useResource<Approval>(`/approvals/${id}`, { isLive: true });
  useEffect(() => {
    if (hasStatus(error, 404) || approval?.status === 'withdrawn') return onEnd();
    const outcome = approval?.outcome;
    if (!outcome || outcome.status === 'under_way') return;
    onEnd();
    const isOpen = new URLSearchParams(location.search).get('id') === id;
    if (outcome.status === 'done' || outcome.status === 'accepted' || isOpen) return;
    const news = [
      t('approval.settled.approved'),
      outcomeSentence(outcome),
      sayFor(approval.agent)(outcome.error?.message ?? ''),
    ];
    announce({ about: titleOf(approval), place: `/approvals/history?id=${id}` }, news.join(' '));
  });
  return null;
}
