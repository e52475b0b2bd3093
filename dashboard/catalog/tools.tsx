import { Badge, Group, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { AgentView } from '../../api/types.ts';
import { Collapsible } from '../ui/collapsible.tsx';
import { Panel } from '../ui/panel.tsx';
import { Facts, Json } from '../ui/values.tsx';

export function Tools({ tools }: Pick<AgentView, 'tools'>): ReactNode {
  const { t } = useTranslation();
  return (
    <>
      <Title order={2}>{t('agents.tools')}</Title>
      {tools.length === 0 && <Text c="dimmed">{t('agents.noTools')}</Text>}
      <SimpleGrid cols={{ base: 1, sm: 2, lg: 3 }}>
        {tools.map((tool) => (
          <Tool key={tool.name} tool={tool} />
        ))}
      </SimpleGrid>
    </>
  );
}

function Tool({ tool }: { tool: AgentView['tools'][number] }): ReactNode {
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
        {(tool.backup ?? tool.undo ?? tool.hasFallback) && (
          <Facts
            of={[
              [t('agents.backup'), tool.backup],
              [t('undo.step'), tool.undo],
              [t('agents.fallback'), tool.hasFallback && t('common.yes')],
            ]}
          />
        )}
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
