import { Alert } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { t } from 'i18next';
import { CircleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Refused } from '../http/request.ts';

const LOST_RACES = ['APPROVAL_SETTLED', 'STALE_REVISION', 'INTERRUPT_CLOSED', 'OUTCOME_KNOWN', 'HANDOFF_RELEASED'];

function explain(error: Error): string {
  if (error instanceof Refused && LOST_RACES.includes(error.code))
    return t(error.code === 'STALE_REVISION' ? 'common.editedMeanwhile' : 'common.tooLate');
  // What `fetch` throws when no answer comes.
  return error instanceof TypeError ? t('common.unreachable') : error.message;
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
