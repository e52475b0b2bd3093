import { Alert, Anchor, Group, Paper, Stack, Text } from '@mantine/core';
import { t } from 'i18next';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { CallView } from '../../api/types.ts';
import { useResource } from '../http/use-resource.ts';
import { useMay } from '../shell/session.ts';
import { Collapsible } from '../ui/collapsible.tsx';
import { textOf, type Message } from '../ui/conversation.tsx';
import { Copyable } from '../ui/copyable.tsx';
import { formatCost, formatMoney, formatNumber } from '../ui/format.ts';
import { Loaded } from '../ui/loaded.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Status, type StatusName } from '../ui/status.tsx';
import { Facts, Json, type Fact } from '../ui/values.tsx';

export function usageFacts(usage: CallView['usage']): Fact[] {
  if (!usage) return [];
  // A model that reports no usage has still been paid for.
  if (usage.inputTokens + usage.outputTokens === 0)
    return [[t('common.cost'), usage.costUsd === null && formatCost(null)]];
  return [
    [
      t('common.tokens'),
      t('run.usage', { input: formatNumber(usage.inputTokens), output: formatNumber(usage.outputTokens) }),
    ],
    [t('common.cost'), formatCost(usage.costUsd)],
  ];
}

export function cacheFact(hits: string, savedTokens: number): Fact {
  return [t('run.cache'), savedTokens > 0 ? t('run.saved', { hits, tokens: formatNumber(savedTokens) }) : hits];
}

export function ErrorAlert({ error }: { error: CallView['error'] }): ReactNode {
  return (
    error && (
      <Alert color="red" title={error.code} p="xs">
        <div className="prose">{error.message}</div>
      </Alert>
    )
  );
}

export function Call({ call, status }: { call: CallView; status: StatusName }): ReactNode {
  const mayInspect = useMay('inspect');
  const { cacheHit } = call;
  const isModel = call.kind === 'model';
  const otherRunId = runNamedBy(call);
  return (
    <Paper p="sm">
      <Stack gap={6}>
        <Group justify="space-between" wrap="nowrap">
          <Text fw={500} truncate>
            {call.name}{' '}
            {call.name !== call.kind && (
              <Text span c="dimmed" size="xs">
                {t(`run.kind.${call.kind}`)}
              </Text>
            )}
          </Text>
          <Status of={status} />
        </Group>
        <ErrorAlert error={call.error} />
        <Facts
          of={[
            [t('ledger.sum'), call.money && formatMoney(call.money)],
            [t('ledger.approvedBy'), call.byAllowance && t('ledger.byAllowance')],
            [t('undo.takesBack'), call.undoes && <Copyable key="undoes" text={call.undoes} />],
            [t('common.run'), otherRunId && <RunLink key="run" id={otherRunId} />],
            [t('run.attempts'), call.attempts > 0 && call.attempts],
            ...usageFacts(call.usage),
            ...(cacheHit ? [cacheFact(t(`run.match.${cacheHit.match}`), cacheHit.savedTokens)] : []),
            [t('run.key'), call.effect && <Copyable key="key" text={call.id} />],
            [
              t('run.approval'),
              mayInspect && call.approvalId && (
                <Anchor key="approval" component={Link} to={`/approvals/history?id=${call.approvalId}`}>
                  {t('why.handle')}
                </Anchor>
              ),
            ],
          ]}
        />
        {isModel && (
          <Collapsible label={t('run.saw')}>
            <Prompt callId={call.id} />
          </Collapsible>
        )}
        <Part label={t('run.args')} value={call.args} />
        <Part label={t(isModel ? 'run.said' : 'run.result')} value={call.result} />
      </Stack>
    </Paper>
  );
}

/** The run that a call has started, or waits for. */
function runNamedBy({ kind, name, args, result }: CallView): string | undefined {
  if (kind !== 'run') return undefined;
  if (name === 'waitForRun') return args as string;
  return name === 'startRun' ? (result as { id: string } | null)?.id : undefined;
}

function Part({ label, value }: { label: string; value: unknown }): ReactNode {
  if (value === null || value === undefined) return null;
  return (
    <>
      <Text c="dimmed">{label}</Text>
      <Json value={value} />
    </>
  );
}

/** A list of steps leaves a model's request out, because it can be as long as the whole conversation. */
function Prompt({ callId }: { callId: string }): ReactNode {
  const query = useResource<{ args: { messages: Message[] } }>(`/calls/${callId}`);
  return (
    <Loaded query={query}>
      {({ args }) => (
        <Stack gap="xs">
          <Facts of={args.messages.map((message) => [message.role, textOf(message) || <Json value={message} />])} />
          <Collapsible label={t('run.request')}>
            <Json value={args} />
          </Collapsible>
        </Stack>
      )}
    </Loaded>
  );
}
