import { Badge, Group, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { AgentView } from '../../api/types.ts';
import type { Approval, Page } from '../../client/index.ts';
import { withQuery } from '../../client/transport.ts';
import { useResource } from '../http/use-resource.ts';
import { useMay } from '../shell/session.ts';
import { Collapsible } from '../ui/collapsible.tsx';
import { Panel } from '../ui/panel.tsx';
import { Facts, Json } from '../ui/values.tsx';
import { approvalFacts, limitFacts } from './policy-facts.ts';

export function Tools({ name: agent, tools }: Pick<AgentView, 'name' | 'tools'>): ReactNode {
  const { t } = useTranslation();
  // A policy that is a function cannot be shown, but what it last decided can.
  const needsExample = useMay('inspect') && tools.some(({ isGated, approval }) => isGated && !approval);
  const recent = useResource<Page<Approval>>(needsExample ? withQuery('/approvals', { agent }) : null).data?.data;
  return (
    <>
      <Title order={2}>{t('agents.tools')}</Title>
      {tools.length === 0 && <Text c="dimmed">{t('agents.noTools')}</Text>}
      <SimpleGrid cols={{ base: 1, sm: 2, xl: 3 }}>
        {tools.map((tool) => (
          <Tool key={tool.name} tool={tool} latest={recent?.find((each) => each.tool === tool.name)} />
        ))}
      </SimpleGrid>
    </>
  );
}

function Tool({ tool, latest }: { tool: AgentView['tools'][number]; latest: Approval | undefined }): ReactNode {
  const { t } = useTranslation();
  const badges = (
    <Group gap={4}>
      {tool.isGated && <Badge color="yellow">{t('agents.gated')}</Badge>}
      {tool.hasAllowance && <Badge color="teal">{t('allowance.one')}</Badge>}
      <Badge color={tool.effect ? 'violet' : 'gray'}>{t(`agents.effect.${tool.effect ?? 'none'}`)}</Badge>
    </Group>
  );
  return (
    <Panel title={tool.name} aside={badges}>
      <Stack p="md" gap="xs">
        <Text className="prose">{tool.description}</Text>
        <Facts of={[...approvalFacts(tool, latest), ...limitFacts(tool)]} />
        <Collapsible label={t('agents.inputSchema')}>
          <Json value={tool.input} />
        </Collapsible>
        {tool.output && (
          <Collapsible label={t('agents.outputSchema')}>
            <Json value={tool.output} />
          </Collapsible>
        )}
      </Stack>
    </Panel>
  );
}
