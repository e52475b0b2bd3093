import { Alert, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval } from '../../client/index.ts';
import { isPlainObject } from '../../graph/json.ts';
import { useSayFor } from '../text/say.tsx';
import { formatMoney } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { PlainValue } from '../ui/values.tsx';
import { moneyOf, sumIn } from './money.ts';

export function useTitleOf(): (approval: Approval) => string {
  const sayFor = useSayFor();
  return ({ agent, summary, tool }) => sayFor(agent)(summary ?? tool);
}

/** Everything that an approver agrees to. It is shown wherever an approval can be decided. */
export function Request({ approval }: { approval: Approval }): ReactNode {
  const { t } = useTranslation();
  const money = moneyOf(approval);
  const shown = approval.money ?? money;
  const firstSum = money && sumIn(approval.requestedArgs);
  const besidesMoney = (args: unknown): unknown =>
    money && isPlainObject(args)
      ? Object.fromEntries(Object.entries(args).filter(([name]) => !['amount', 'currency'].includes(name)))
      : args;

  return (
    <Stack>
      {approval.isFork && <Alert color="yellow">{t('approval.fromFork')}</Alert>}
      {approval.undoes && <Alert color="yellow">{t('undo.request')}</Alert>}
      {approval.isRestored && approval.status === 'pending' && <Alert color="yellow">{t('approval.restored')}</Alert>}
      <Section title={t('approval.request')}>
        {shown && (
          <Text fz={32} fw={650} lh={1.2} lts={-0.5}>
            {formatMoney(shown)}
          </Text>
        )}
        <PlainValue value={besidesMoney(approval.args)} />
      </Section>
      {approval.revision > 1 && (
        <Section title={t('approval.firstAsked')}>
          {firstSum && <Text fw={600}>{formatMoney(firstSum)}</Text>}
          <PlainValue value={besidesMoney(approval.requestedArgs)} />
        </Section>
      )}
    </Stack>
  );
}
