import { Alert } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { t } from 'i18next';
import { CircleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError } from '../../client/index.ts';

/** Someone else acted first. */
const LOST_RACES = ['APPROVAL_SETTLED', 'INTERRUPT_CLOSED', 'OUTCOME_KNOWN', 'HANDOFF_RELEASED'];

function explain(error: Error): string {
  if (!(error instanceof ApiError)) return error.message;
  if (error.code === 'NO_ANSWER') return t('common.unreachable');
  if (error.code === 'STALE_REVISION') return t('common.editedMeanwhile');
  return LOST_RACES.includes(error.code) ? t('common.tooLate') : error.message;
}

export function Failure({ error, children }: { error: Error | null; children?: ReactNode }): ReactNode {
  if (!error) return null;
  return (
    <Alert color="red" icon={<CircleAlert size={18} />}>
      <div className="prose">{explain(error)}</div>
      {children}
    </Alert>
  );
}

export function notify(message: string, color = 'teal'): void {
  notifications.show({ message, color, closeButtonProps: { 'aria-label': t('common.close') } });
}

export function notifyFailure(error: Error): void {
  notify(explain(error), 'red');
}
