import { NativeSelect, Text, Textarea } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval } from '../../client/index.ts';
import { useSchemaForm } from '../forms/schema-form.tsx';
import { useRequiredText } from '../forms/use-required-text.tsx';
import { transport } from '../http/client.ts';
import { useDraft } from '../http/use-draft.ts';
import { Dialog } from '../ui/dialog.tsx';
import { formatNumber } from '../ui/format.ts';
import { useDecide } from './decisions.ts';
import { moneyOf } from './money.ts';
import { useTitleOf } from './request.tsx';

const DAY_MS = 86_400_000;

interface Props {
  approval: Approval;
  onClose: () => void;
}

export function EditDialog({ approval, schema, onClose }: Props & { schema: Record<string, unknown> }): ReactNode {
  const { t } = useTranslation();
  const decide = useDecide();
  const [asOpened] = useState(approval);
  const about = useTitleOf()(asOpened);
  const form = useSchemaForm(schema, {
    draft: `edit ${asOpened.id} ${asOpened.revision}`,
    initial: asOpened.args,
    currency: moneyOf(asOpened)?.currency,
  });
  const comment = useDraft(`comment ${asOpened.id}`);
  async function action(): Promise<void> {
    await form.submit((args) => decide(asOpened, { decision: 'approve', args, comment: comment.value || undefined }));
    form.clear();
    comment.set('');
  }

  return (
    <Dialog
      title={t('approval.editTitle')}
      about={about}
      verb={t('approval.approve')}
      action={action}
      onClose={onClose}
    >
      <Text className="prose">{about}</Text>
      <Text c="dimmed">{t('approval.editHint')}</Text>
      {form.controls}
      <Textarea label={t('approval.comment')} autosize value={comment.value} onChange={comment.onChange} />
    </Dialog>
  );
}

export function useRejectionReason(draft: string): ReturnType<typeof useRequiredText> {
  const { t } = useTranslation();
  return useRequiredText(draft, t('approval.needsReason'), {
    label: t('approval.reason'),
    minRows: 2,
    'data-autofocus': true,
  });
}

export function RejectDialog({ approval, onClose }: Props): ReactNode {
  const { t } = useTranslation();
  const decide = useDecide();
  const [asOpened] = useState(approval);
  const about = useTitleOf()(asOpened);
  const reason = useRejectionReason(`reason ${asOpened.id}`);
  const action = (): Promise<unknown> => reason.submit((comment) => decide(asOpened, { decision: 'reject', comment }));
  return (
    <Dialog
      title={t('approval.rejectTitle')}
      about={about}
      verb={t('approval.reject')}
      action={action}
      onClose={onClose}
      isDestructive
    >
      <Text className="prose">{about}</Text>
      {reason.control}
    </Dialog>
  );
}

export function ExtendDialog({ approval, onClose }: Props): ReactNode {
  const { t } = useTranslation();
  // After a lost answer the page shows the new expiry, and a second try must not count from that.
  const [{ id, expiresAt }] = useState(approval);
  const [days, setDays] = useInputState('1');
  const choices = [1, 3, 7].map((count) => ({
    value: String(count),
    label: formatNumber(count, { style: 'unit', unit: 'day', unitDisplay: 'long' }),
  }));
  const action = (): Promise<unknown> =>
    transport.post(`/approvals/${id}/extension`, {
      expiresAt: new Date(Date.parse(expiresAt!) + Number(days) * DAY_MS),
    });
  return (
    <Dialog title={t('approval.extend')} verb={t('approval.extendVerb')} action={action} onClose={onClose}>
      <NativeSelect label={t('approval.extendBy')} data={choices} data-autofocus value={days} onChange={setDays} />
    </Dialog>
  );
}
