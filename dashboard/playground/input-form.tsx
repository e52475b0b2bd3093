import { Box, Button, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { AgentView } from '../../api/types.ts';
import { useSchemaForm } from '../forms/schema-form.tsx';
import { Failure } from '../ui/failure.tsx';
import { Form } from '../ui/form.tsx';
import { Panel } from '../ui/panel.tsx';
import type { Playground } from './use-playground.ts';

export function InputForm({
  agent,
  playground: { submit, isBusy, draft },
}: {
  agent: AgentView;
  playground: Playground;
}): ReactNode {
  const { t } = useTranslation();
  const form = useSchemaForm(agent.input, { draft: `playground input ${agent.name}` });
  return (
    <Panel title={t('run.input')}>
      <Box p="md">
        <Form onSubmit={() => submit.send((start) => form.submit((input) => start({ input })))}>
          {agent.description && <Text c="dimmed">{agent.description}</Text>}
          {form.controls}
          <Failure error={submit.error} />
          <Button type="submit" loading={submit.isPending} mr="auto">
            {t('playground.start')}
          </Button>
          {isBusy && draft && <Text className="prose">{draft}</Text>}
        </Form>
      </Box>
    </Panel>
  );
}
