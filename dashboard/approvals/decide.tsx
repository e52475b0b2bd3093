import { Alert, Button, Group, Kbd, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval } from '../../client/index.ts';
import { useAgent } from '../http/use-agents.ts';
import { useWrite } from '../http/use-write.tsx';
import { useMay, useMe } from '../shell/session.ts';
import { Failure } from '../ui/failure.tsx';
import { STATUS_COLORS } from '../ui/status.tsx';
import { useIsWide } from '../ui/use-is-wide.ts';
import { useShortcuts } from '../ui/use-shortcuts.ts';
import { useDecide, takeBack } from './decisions.ts';
import { EditDialog, ExtendDialog, RejectDialog } from './dialogs.tsx';
import { OutcomeNotice } from './outcome.tsx';
import { useTitleOf } from './request.tsx';

/** What this person can do about an approval, or why there is nothing. */
export function Decide({ approval, hasShortcuts = false }: { approval: Approval; hasShortcuts?: boolean }): ReactNode {
  const { t } = useTranslation();
  const decide = useDecide();
  const mayDecide = useMay('decide');
  const about = useTitleOf()(approval);
  const isWide = useIsWide();
  const mayExtend = useMay('administer') && approval.expiresAt !== null;
  const schema = useAgent(approval.agent)?.tools.find((tool) => tool.name === approval.tool)?.input;
  const [wasPending] = useState(approval.status === 'pending');
  const [asRead, setAsRead] = useState(approval);
  const [dialog, setDialog] = useState<'edit' | 'reject' | 'extend'>();
  const approve = useWrite({ about, action: () => decide(approval, { decision: 'approve' }) });
  const unsign = useWrite({
    about,
    action: () => takeBack(approval),
    onDone: () => setAsRead(approval),
  });

  const isPending = approval.status === 'pending';
  const hasSigned = approval.hasDecided;
  const isEdited = approval.revision !== asRead.revision;
  const isUnread = (isEdited || approval.laterMessages > asRead.laterMessages) && !hasSigned;
  const mayReject = approval.mayReject && !isUnread;
  const mayApprove = mayReject && approval.mayDecide;
  const mayEdit = mayApprove && approval.isEditable && schema !== undefined;
  useShortcuts(
    hasShortcuts
      ? {
          a: () => mayApprove && approve.send(),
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
  function whyNot(): string {
    if (hasSigned) return t('approval.youSigned');
    const { objection, groups } = approval;
    if (objection?.code === 'GROUP_NOT_ALLOWED') return t('approval.forGroups', { groups: groups.join(', ') });
    if (objection?.code === 'SIGN_IN_REQUIRED') return t('failure.code.SIGN_IN_REQUIRED');
    return t(objection?.code === 'OWN_REQUEST' ? 'approval.notYours' : 'approval.readOnly');
  }
  const close = (): void => setDialog(undefined);

  return (
    <>
      {!isPending && <Settled approval={approval} wasPending={wasPending} />}
      <Failure error={hasSigned ? unsign.error : isPending && !isUnread ? approve.error : null} />
      {isPending && isUnread && (
        <Alert color="yellow">
          <Text mb="xs">{t(isEdited ? 'failure.code.STALE_REVISION' : 'failure.code.CUSTOMER_WROTE')}</Text>
          <Button
            variant="default"
            size="xs"
            onClick={() => {
              approve.reset();
              setAsRead(approval);
            }}
          >
            {t('approval.readAgain')}
          </Button>
        </Alert>
      )}
      {isPending && !isUnread && (
        <Group gap="xs">
          {mayApprove ? (
            <Button rightSection={hint('A')} loading={approve.isPending} onClick={() => approve.send()}>
              {t('approval.approve')}
            </Button>
          ) : (
            <Text c="dimmed" role="status">
              {whyNot()}
            </Text>
          )}
          {hasSigned && mayDecide && (
            <Button variant="default" loading={unsign.isPending} onClick={() => unsign.send()}>
              {t('approval.takeBack')}
            </Button>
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
  const { status, decisions, outcome } = approval;
  if (status === 'pending') return null;
  const by = ['approved', 'rejected'].includes(status) ? decisions.at(-1)?.by : undefined;
  const wasDecidedByOther =
    wasPending && by !== undefined && !approval.hasDecided && decisions.every((each) => each.by !== name);
  const lead = `${wasDecidedByOther ? `${t('approval.gotThereFirst', { by })} ` : ''}${t(`approval.settled.${status}`)}`;
  if (outcome) return <OutcomeNotice outcome={outcome} lead={lead} />;
  return (
    <Alert color={STATUS_COLORS[status]} py="xs">
      {lead}
      {approval.withdrawnBecause && ` ${t(`approval.because.${approval.withdrawnBecause}`)}`}
    </Alert>
  );
}
