import { Alert, Anchor, Text } from '@mantine/core';
import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { Run } from '../../client/index.ts';
import { useMay } from '../shell/session.ts';

/** Says what became of an ended run's effects. */
export function UndoNotice({ run: { undo, handoffId } }: { run: Run }): ReactNode {
  const { t } = useTranslation();
  const mayInspect = useMay('inspect');
  if (!undo || undo.status === 'running') return null;
  if (undo.status === 'done')
    return (
      <Alert color="gray" icon={<Undo2 size={18} />} py="sm">
        {t('undo.done')}
      </Alert>
    );
  return (
    <Alert color="red" icon={<Undo2 size={18} />} title={t('undo.incomplete')}>
      {undo.failures.map(({ callId, tool, error }) => (
        <Text key={callId} className="prose">
          {tool}: {error.message}
        </Text>
      ))}
      {mayInspect && (
        <Anchor component={Link} to={`/approvals/handoffs?id=${handoffId}`} c="inherit" fw={600} underline="always">
          {t('why.handle')}
        </Anchor>
      )}
    </Alert>
  );
}
