import { NativeSelect, Text, Textarea } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval, Decision } from '../../client/index.ts';
import { useSchemaForm } from '../forms/schema-form.tsx';
import { holdpoint, transport } from '../http/client.ts';
import { Dialog } from '../ui/dialog.tsx';
import { formatNumber } from '../ui/format.ts';
import { moneyOf } from './money.ts';

const DAY_MS = 86_400_000;

/** Names the revision that was read, so that the server refuses a decision about any other. */
export function decide({ id, revision }: Approval, decision: Decision): Promise<Approval> {
  return holdpoint.approvals.decide(id, { ...decision, revision });
}

interface Props {
  approval: Approval;
  onClose: () => void;
}

export function EditDialog({ approval, schema, onClose }: Props & { schema: Record<string, unknown> }): ReactNode {
  const { t } = useTranslation();
  const [asOpened] = useState(approval);
  const form = useSchemaForm(schema, { initial: asOpened.args, currency: moneyOf(asOpened)?.currency });
  const [comment, setComment] = useInputState('');
  const action = (): Promise<unknown> =>
    decide(asOpened, { decision: 'approve', args: form.read(), comment: comment || undefined });

  return (
    <Dialog title={t('approval.editTitle')} verb={t('approval.approve')} action={action} onClose={onClose}>
      <Text c="dimmed">{t('approval.editHint')}</Text>
      {form.controls}
      <Textarea label={t('approval.comment')} autosize value={comment} onChange={setComment} />
    </Dialog>
  );
}

export function RejectDialog({ approval, onClose }: Props): ReactNode {
  const { t } = useTranslation();
  const [asOpened] = useState(approval);
  const [comment, setComment] = useInputState('');
  async function action(): Promise<unknown> {
    // The browser takes spaces for an answer to a required field.
    if (!comment.trim()) throw new Error(t('approval.needsReason'));
    return decide(asOpened, { decision: 'reject', comment });
  }
  return (
    <Dialog
      title={t('approval.rejectTitle')}
      verb={t('approval.reject')}
      action={action}
      onClose={onClose}
      isDestructive
    >
      <Text className="prose">{asOpened.summary ?? asOpened.tool}</Text>
      <Textarea
        label={t('approval.reason')}
        required
        autosize
        minRows={2}
        data-autofocus
        value={comment}
        onChange={setComment}
      />
    </Dialog>
  );
}

export function ExtendDialog({ approval: { id, expiresAt }, onClose }: Props): ReactNode {
  const { t } = useTranslation();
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
