import { Box, Button, Checkbox, Group, List, Text } from '@mantine/core';
import { useSet } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval, Decision } from '../../client/index.ts';
import { useSayFor } from '../text/say.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { explain, notify } from '../ui/failure.tsx';
import { formatMoney, type Money } from '../ui/format.ts';
import { Facts } from '../ui/values.tsx';
import { useDecide, isPlain } from './decisions.ts';
import { useRejectionReason } from './dialogs.tsx';
import { sumOf } from './money.ts';
import { useTitleOf } from './request.tsx';

interface Selection {
  toolbar: ReactNode;
  checkboxOf: (approval: Approval) => ReactNode;
  /** Apart from the toolbar, which goes when the list empties. */
  dialog: ReactNode;
}

/** Lets a person pick plain requests from those that are listed, and decide them together. */
export function useSelection(listed: Approval[]): Selection {
  const { t } = useTranslation();
  const titleOf = useTitleOf();
  const ids = useSet<string>();
  const [batch, setBatch] = useState<Batch>();
  const plain = listed.filter(isPlain);
  const picked = plain.filter(({ id }) => ids.has(id));
  const isOffered = plain.length > 1 || picked.length > 0;

  function pick(approvals: Approval[], isPicked: boolean): void {
    for (const { id } of approvals) ids[isPicked ? 'add' : 'delete'](id);
  }
  return {
    toolbar: isOffered && (
      <Group gap={6} mih={30} flex="1 1 auto" wrap="nowrap">
        <Checkbox
          size="xs"
          ml="sm"
          mr="auto"
          label={picked.length > 0 ? t('several.picked', { number: picked.length }) : t('several.pickAll')}
          checked={picked.length === plain.length}
          indeterminate={picked.length > 0 && picked.length < plain.length}
          onChange={() => pick(plain, picked.length === 0)}
        />
        {picked.length > 0 &&
          (['approve', 'reject'] as const).map((decision) => (
            <Button
              key={decision}
              size="compact-sm"
              variant={decision === 'approve' ? 'filled' : 'default'}
              onClick={() => setBatch({ decision, approvals: picked })}
            >
              {t(`several.${decision}`)}
            </Button>
          ))}
      </Group>
    ),
    checkboxOf: (approval) =>
      isOffered && (
        <Box component="label" p="sm" pt={15}>
          <Checkbox
            size="xs"
            aria-label={t('several.pick', { title: titleOf(approval) })}
            title={isPlain(approval) ? undefined : t('several.notPlain')}
            disabled={!isPlain(approval)}
            checked={picked.includes(approval)}
            onChange={({ target }) => pick([approval], target.checked)}
          />
        </Box>
      ),
    dialog: batch && <BatchDialog {...batch} onClose={() => setBatch(undefined)} />,
  };
}

interface Batch {
  decision: Decision['decision'];
  /** As they were when the dialog opened, so that the total never moves under the reader. */
  approvals: Approval[];
}

function BatchDialog({ decision, approvals, onClose }: Batch & { onClose: () => void }): ReactNode {
  const { t } = useTranslation();
  const decide = useDecide();
  const [titleOf, sayFor] = [useTitleOf(), useSayFor()];
  const reason = useRejectionReason('reason of several');
  const [left, setLeft] = useState(approvals);

  async function decideAll(comment?: string): Promise<void> {
    const failures = new Map<Approval, string>();
    for (const approval of left) {
      try {
        await decide(approval, { decision, comment });
      } catch (error) {
        failures.set(approval, `${titleOf(approval)}: ${explain(error as Error, sayFor(approval.agent))}`);
      }
    }
    const tally = t(`several.did.${decision}`, { done: approvals.length - failures.size, number: approvals.length });
    if (failures.size === 0) return notify(tally);
    setLeft([...failures.keys()]);
    throw new Error([tally, ...failures.values()].join('\n'));
  }

  return (
    <Dialog
      title={t(`several.title.${decision}`, { number: left.length })}
      verb={t(`approval.${decision}`)}
      action={() => (decision === 'reject' ? reason.submit(decideAll) : decideAll())}
      onClose={onClose}
      isDestructive={decision === 'reject'}
    >
      <List size="sm" mah="35dvh" tabIndex={0} style={{ overflowY: 'auto' }}>
        {left.map((approval) => (
          <List.Item key={approval.id} className="prose">
            {titleOf(approval)}{' '}
            <Text span c="dimmed">
              {approval.userId}
            </Text>
          </List.Item>
        ))}
      </List>
      <Totals approvals={left} />
      {decision === 'reject' && reason.control}
    </Dialog>
  );
}

/** Tools are kept apart, since one may pay out what another takes in. */
function Totals({ approvals }: { approvals: Approval[] }): ReactNode {
  const { t } = useTranslation();
  const sayFor = useSayFor();
  const totals = new Map<string, Money & { tool: string }>();
  for (const approval of approvals) {
    const sum = sumOf(approval);
    if (!sum) continue;
    const currency = sum.currency.toUpperCase();
    const key = `${approval.tool} ${currency}`;
    totals.set(key, {
      tool: sayFor(approval.agent)(approval.tool),
      currency,
      amount: (totals.get(key)?.amount ?? 0) + sum.amount,
    });
  }
  const isOneTool = new Set(approvals.map(({ tool }) => tool)).size === 1;
  const withoutSum = approvals.filter((approval) => !sumOf(approval)).length;
  return (
    <Facts
      of={[
        ...[...totals].map(
          ([key, { tool, ...sum }]) =>
            [
              `${t('several.total')} (${isOneTool ? '' : `${tool}, `}${sum.currency})`,
              <Text key={key} fz="xl" fw={650}>
                {formatMoney(sum)}
              </Text>,
            ] as const,
        ),
        [t('several.withoutSum'), withoutSum > 0 && withoutSum],
      ]}
    />
  );
}
