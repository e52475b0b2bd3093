import { Alert, Button, Group, Kbd, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval } from '../../client/index.ts';
import { useAgent } from '../http/use-agents.ts';
import { useMay, useMe } from '../shell/session.ts';
import { Failure } from '../ui/failure.tsx';
import { STATUS_COLORS } from '../ui/status.tsx';
import { useIsWide } from '../ui/use-is-wide.ts';
import { useShortcuts } from '../ui/use-shortcuts.ts';
import { decide, EditDialog, ExtendDialog, RejectDialog } from './dialogs.tsx';

/** What this person can do about an approval, or why there is nothing. */
export function Decide({ approval, hasShortcuts = false }: { approval: Approval; hasShortcuts?: boolean }): ReactNode {
  const { t } = useTranslation();
  const { role } = useMe();
  const isWide = useIsWide();
  const mayExtend = useMay('administer') && approval.expiresAt !== null;
  const schema = useAgent(approval.agent)?.tools.find((tool) => tool.name === approval.tool)?.input;
  const [wasPending] = useState(approval.status === 'pending');
  const [readRevision, setReadRevision] = useState(approval.revision);
  const [dialog, setDialog] = useState<'edit' | 'reject' | 'extend'>();
  const approve = useMutation({ mutationFn: () => decide(approval, { decision: 'approve' }) });

  const isPending = approval.status === 'pending';
  const hasSigned = approval.hasDecided;
  const isUnread = approval.revision !== readRevision && !hasSigned;
  const mayReject = isPending && !hasSigned && !isUnread && approval.roles.includes(role);
  const mayApprove = mayReject && approval.mayDecide;
  const mayEdit = mayApprove && approval.isEditable && schema !== undefined;
  useShortcuts(
    hasShortcuts
      ? {
          a: () => mayApprove && !approve.isPending && approve.mutate(),
          e: () => mayEdit && setDialog('edit'),
          r: () => mayReject && setDialog('reject'),
        }
      : {},
  );
  const hint = (key: string): ReactNode =>
    hasShortcuts &&
    isWide && (
      <Kbd size="xs" aria-hidden>
        {key}
      </Kbd>
    );
  const close = (): void => setDialog(undefined);

  return (
    <>
      {!isPending && <Settled approval={approval} wasPending={wasPending} />}
      {isPending && isUnread && (
        <Alert color="yellow">
          <Text mb="xs">{t('failure.code.STALE_REVISION')}</Text>
          <Button
            variant="default"
            size="xs"
            onClick={() => {
              approve.reset();
              setReadRevision(approval.revision);
            }}
          >
            {t('approval.readAgain')}
          </Button>
        </Alert>
      )}
      {isPending && !isUnread && (
        <>
          <Failure error={approve.error} />
          <Group gap="xs">
            {mayApprove ? (
              <Button rightSection={hint('A')} loading={approve.isPending} onClick={() => approve.mutate()}>
                {t('approval.approve')}
              </Button>
            ) : (
              <Text c="dimmed" role="status">
                {t(hasSigned ? 'approval.youSigned' : mayReject ? 'approval.notYours' : 'approval.readOnly')}
              </Text>
            )}
            {mayEdit && (
              <Button variant="default" rightSection={hint('E')} onClick={() => setDialog('edit')}>
                {t('approval.edit')}
              </Button>
            )}
            {mayReject && (
              <Button variant="default" rightSection={hint('R')} onClick={() => setDialog('reject')}>
                {t('approval.reject')}
              </Button>
            )}
            {mayExtend && hasShortcuts && (
              <Button variant="subtle" size="compact-sm" ml="auto" onClick={() => setDialog('extend')}>
                {t('approval.extend')}
              </Button>
            )}
          </Group>
        </>
      )}
      {dialog === 'edit' && schema && <EditDialog approval={approval} schema={schema} onClose={close} />}
      {dialog === 'reject' && <RejectDialog approval={approval} onClose={close} />}
      {dialog === 'extend' && <ExtendDialog approval={approval} onClose={close} />}
    </>
  );
}

function Settled({ approval, wasPending }: { approval: Approval; wasPending: boolean }): ReactNode {
  const { t } = useTranslation();
  const { name } = useMe();
  const { status, decisions } = approval;
  if (status === 'pending') return null;
  const by = ['approved', 'rejected'].includes(status) ? decisions.at(-1)?.by : undefined;
  const wasDecidedByOther =
    wasPending && by !== undefined && !approval.hasDecided && decisions.every((each) => each.by !== name);
  return (
    <Alert color={STATUS_COLORS[status]} py="xs">
      {wasDecidedByOther && `${t('approval.gotThereFirst', { by })} `}
      {t(`approval.settled.${status}`)}
      {approval.withdrawnBecause && ` ${t(`approval.because.${approval.withdrawnBecause}`)}`}
    </Alert>
  );
}
