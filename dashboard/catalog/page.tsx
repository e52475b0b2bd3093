import { Alert, Badge, Button, Grid, NativeSelect, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link, useSearchParams } from 'react-router';
import type { AgentView } from '../../api/types.ts';
import { withQuery } from '../../client/transport.ts';
import { AgentGraph } from '../diagram/agent-graph.tsx';
import { useAgents } from '../http/use-agents.ts';
import { useMay } from '../shell/session.ts';
import { Collapsible } from '../ui/collapsible.tsx';
import { Filters } from '../ui/filters.tsx';
import { formatCost, formatDuration, formatNumber } from '../ui/format.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { Panel } from '../ui/panel.tsx';
import { Facts, Json } from '../ui/values.tsx';
import { PauseButton } from './pause-button.tsx';
import { Tools } from './tools.tsx';

const idOf = ({ name, version }: AgentView): string => `${name}@${version}`;

export function Component(): ReactNode {
  const { t } = useTranslation();
  const [params, setParams] = useSearchParams();
  const query = useAgents();
  const agents = query.data?.data ?? [];
  const agent = agents.find((each) => idOf(each) === params.get('agent')) ?? agents[0];
  const choices = agents.map((each) => ({ value: idOf(each), label: `${each.name} · v${each.version}` }));

  return (
    <Page
      title={t('section.agents')}
      badge={agent?.isPaused && <Badge color="yellow">{t('agents.paused')}</Badge>}
      actions={agent && <Actions agent={agent} />}
    >
      <Loaded query={query}>
        {() =>
          agent && (
            <>
              <Filters>
                <NativeSelect
                  size="xs"
                  label={t('common.agent')}
                  data={choices}
                  value={idOf(agent)}
                  onChange={({ target }) => setParams({ agent: target.value })}
                />
              </Filters>
              {agent.lacks.length > 0 && (
                <Alert color="yellow" title={t('playground.notSetUp')}>
                  {agent.lacks.map((lack) => (
                    <Text key={lack} className="prose">
                      {lack}
                    </Text>
                  ))}
                </Alert>
              )}
              <Grid key={idOf(agent)}>
                <Grid.Col span={{ base: 12, md: 4 }}>
                  <About agent={agent} />
                </Grid.Col>
                <Grid.Col span={{ base: 12, md: 8 }}>
                  <AgentGraph diagram={agent.graph} />
                </Grid.Col>
              </Grid>
              <Tools name={agent.name} tools={agent.tools} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Actions({ agent: { name: agent, isPaused, isInternal } }: { agent: AgentView }): ReactNode {
  const { t } = useTranslation();
  return (
    <>
      {useMay('operate') && <PauseButton agent={agent} isPaused={isPaused} />}
      <Button component={Link} to={withQuery('/runs', { agent })} variant="default" size="xs">
        {t('agents.runs')}
      </Button>
      {useMay('submit') && !isInternal && (
        <Button component={Link} to={withQuery('/playground', { agent })} size="xs">
          {t('agents.try')}
        </Button>
      )}
    </>
  );
}

function About({ agent }: { agent: AgentView }): ReactNode {
  const { t } = useTranslation();
  const { rounds, workMs, tokens, costUsd } = agent.limits;
  return (
    <Panel title={agent.name} aside={<Text c="dimmed">{t('agents.version', { version: agent.version })}</Text>}>
      <Stack p="md">
        {agent.description && <Text className="prose">{agent.description}</Text>}
        <Facts
          of={[
            [t('agents.requiresUser'), t(agent.requiresUser ? 'common.yes' : 'common.no')],
            [t('agents.endUsers'), t(agent.endUsers ? 'common.yes' : 'common.no')],
            [t('agents.rounds'), formatNumber(rounds)],
            [t('agents.work'), workMs && formatDuration(workMs)],
            [t('agents.tokens'), tokens && formatNumber(tokens)],
            [t('agents.cost'), costUsd && formatCost(costUsd)],
          ]}
        />
        <Collapsible label={t('agents.inputSchema')}>
          <Json value={agent.input} />
        </Collapsible>
      </Stack>
    </Panel>
  );
}
