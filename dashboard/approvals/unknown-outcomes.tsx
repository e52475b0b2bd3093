import { Button, Group, Text } from '@mantine/core';
import { ShieldCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { PlacedCall } from '../../api/types.ts';
import type { Approval, Run } from '../../client/index.ts';
import { parseJson } from '../forms/fields.ts';
import { JsonField, useSchemaForm } from '../forms/schema-form.tsx';
import { transport } from '../http/client.ts';
import { useAgent } from '../http/use-agents.ts';
import { useDraft } from '../http/use-draft.ts';
import { useList } from '../http/use-list.ts';
import { useResource } from '../http/use-resource.ts';
import { useMay } from '../shell/session.ts';
import { useSay, useSayFor } from '../text/say.tsx';
import { Copyable } from '../ui/copyable.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Empty } from '../ui/empty.tsx';
import { formatMoney, formatTime } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';
import { Facts, PlainValue } from '../ui/values.tsx';
import { Card } from './card.tsx';
import { InboxList } from './inbox-list.tsx';
import { moneyOf } from './money.ts';
import { Request, useTitleOf } from './request.tsx';
import { INBOX_LISTS } from './waiting-count.tsx';

/** By the code of the call's error. */
const HINTS: Partial<Record<string, 'outcome.restoredHint' | 'outcome.unusableHint'>> = {
  RESTORED: 'outcome.restoredHint',
  RESULT_UNUSABLE: 'outcome.unusableHint',
};

export function UnknownOutcomes(): ReactNode {
  const { t } = useTranslation();
  const list = useList<PlacedCall>(...INBOX_LISTS.outcomes);
  const sayFor = useSayFor();
  return (
    <InboxList
      list={list}
      row={({ agent, name, money, error }) => ({
        title: [sayFor(agent)(name), money && formatMoney(money)].filter(Boolean).join(' · '),
        hint: error && sayFor(agent)(error.message),
      })}
      empty={<Empty icon={ShieldCheck} title={t('outcome.none')} hint={t('outcome.noneHint')} />}
      path="/calls"
      isLive={({ status }) => status === 'unknown'}
    >
      {(call) => (
        <Card
          title={t('outcome.title', { tool: sayFor(call.agent)(call.name) })}
          badge={<Status of={call.status} />}
          footer={<Resolve call={call} />}
        >
          <Text>{t(HINTS[call.error?.code ?? ''] ?? 'outcome.hint')}</Text>
          <Sent call={call} />
          <Section title={t('approval.facts')}>
            <Facts
              of={[
                [t('outcome.sent'), call.startedAt && formatTime(call.startedAt)],
                [t('outcome.reference'), <Copyable key="id" text={call.id} />],
                [t('common.details'), call.error && sayFor(call.agent)(call.error.message)],
                [t('common.run'), <RunLink key="run" id={call.runId} />],
              ]}
            />
          </Section>
        </Card>
      )}
    </InboxList>
  );
}

function useApprovalOf({ approvalId }: PlacedCall): Approval | undefined {
  return useResource<Approval>(approvalId && `/approvals/${approvalId}`).data;
}

function Sent({ call }: { call: PlacedCall }): ReactNode {
  const { t } = useTranslation();
  const approval = useApprovalOf(call);
  if (approval) return <Request approval={approval} />;
  return (
    <Section title={t('approval.request')}>
      <PlainValue value={call.args} />
    </Section>
  );
}

function Resolve({ call }: { call: PlacedCall }): ReactNode {
  const { t } = useTranslation();
  const mayDecide = useMay('decide');
  const [finding, setFinding] = useState<'happened' | 'didNot'>();
  const isOpen = mayDecide && call.status === 'unknown';
  return (
    <Group gap="xs">
      {isOpen ? (
        (['happened', 'didNot'] as const).map((each) => (
          <Button key={each} variant="default" onClick={() => setFinding(each)}>
            {t(`outcome.${each}`)}
          </Button>
        ))
      ) : (
        <Text c="dimmed" role="status">
          {t(call.status === 'unknown' ? 'approval.readOnly' : 'outcome.recorded')}
        </Text>
      )}
      {finding && <FindingDialog call={call} finding={finding} onClose={() => setFinding(undefined)} />}
    </Group>
  );
}

function FindingDialog({
  call,
  finding,
  onClose,
}: {
  call: PlacedCall;
  finding: 'happened' | 'didNot';
  onClose: () => void;
}): ReactNode {
  const { t } = useTranslation();
  const run = useResource<Run>(`/runs/${call.runId}`).data;
  const schema = useAgent(run?.agent, run?.version)?.tools.find(({ name }) => name === call.name)?.output;
  const approval = useApprovalOf(call);
  const money = call.money ?? (approval && moneyOf(approval));
  const form = useSchemaForm(schema ?? {}, { draft: `result ${call.id}`, initial: money, currency: money?.currency });
  const json = useDraft(`result as JSON ${call.id}`);
  const [titleOf, say] = [useTitleOf(), useSay()];
  const about = approval ? titleOf(approval) : say(call.name);
  const happened = finding === 'happened';
  const hasForm = form.controls.length > 0;
  const record = (result?: unknown): Promise<unknown> =>
    transport.post(`/effects/${call.id}/resolution`, { happened, result });
  async function action(): Promise<unknown> {
    if (!happened) return record();
    return hasForm ? form.submit(record) : record(parseJson(json.value || 'null', t('outcome.result')));
  }

  return (
    <Dialog title={t(`outcome.${finding}`)} about={about} verb={t('outcome.record')} action={action} onClose={onClose}>
      <Text className="prose" fw={500}>
        {about}
      </Text>
      <Text>{t(!happened && call.error?.code === 'RESTORED' ? 'outcome.goesOnHint' : `outcome.${finding}Hint`)}</Text>
      {happened &&
        (hasForm ? (
          form.controls
        ) : (
          <JsonField label={t('outcome.result')} placeholder="null" value={json.value} onChange={json.onChange} />
        ))}
    </Dialog>
  );
}
