import { Text } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useNavigate } from 'react-router';
import type { Run, Step } from '../../client/index.ts';
import { parseJson } from '../forms/fields.ts';
import { JsonField } from '../forms/schema-form.tsx';
import { transport } from '../http/client.ts';
import { useResource } from '../http/use-resource.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Section } from '../ui/page.tsx';
import { Json } from '../ui/values.tsx';

interface Props {
  runId: string;
  step: Step;
}

export function StateBefore({ runId, step }: Props): ReactNode {
  const query = useResource<{ state: unknown }>(`/runs/${runId}/steps/${step.id}/state`);
  return <Loaded query={query}>{({ state }) => <Json value={state} />}</Loaded>;
}

export function ForkDialog({ runId, step, onClose }: Props & { onClose: () => void }): ReactNode {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const [update, setUpdate] = useInputState('{}');
  const action = (): Promise<Run> =>
    transport.post(`/runs/${runId}/fork`, { stepId: step.id, update: parseJson(update, t('run.update')) });

  return (
    <Dialog
      title={t('run.forkTitle', { node: step.node })}
      verb={t('run.forkVerb')}
      action={action}
      onDone={({ id }) => void navigate(`/runs/${id}`)}
      onClose={onClose}
      isWide
    >
      <Text c="dimmed">{t('run.forkHint')}</Text>
      <Section title={t('run.stateBefore')}>
        <StateBefore runId={runId} step={step} />
      </Section>
      <JsonField
        label={t('run.update')}
        description={t('run.updateHint')}
        data-autofocus
        value={update}
        onChange={setUpdate}
      />
    </Dialog>
  );
}
