import { Alert, Grid, NativeSelect, Stack, TextInput } from '@mantine/core';
import { Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useSearchParams } from 'react-router';
import type { AgentView } from '../../api/types.ts';
import { AgentGraph } from '../diagram/agent-graph.tsx';
import { useAgent, useAgentNames, useAgents } from '../http/use-agents.ts';
import { useDraft } from '../http/use-draft.ts';
import { useMe } from '../shell/session.ts';
import { WordsOf } from '../text/say.tsx';
import { Filters } from '../ui/filters.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { Chat } from './chat.tsx';
import { DEMO_AGENT, DEMO_CUSTOMER } from './demo.ts';
import { InputForm } from './input-form.tsx';
import { LatestRun } from './latest-run.tsx';
import { usePlayground } from './use-playground.ts';

export function Component(): ReactNode {
  const { t } = useTranslation();
  const [params] = useSearchParams();
  const names = useAgentNames({ submittable: true });
  const agent = useAgent(names.find((name) => name === params.get('agent')) ?? names[0]);
  return (
    <Page title={t('section.playground')} hint={t('playground.hint')}>
      <Loaded query={useAgents()}>
        {() =>
          agent && (
            <WordsOf key={agent.name} agent={agent.name}>
              <AgentPlayground agent={agent} />
            </WordsOf>
          )
        }
      </Loaded>
    </Page>
  );
}

function AgentPlayground({ agent }: { agent: AgentView }): ReactNode {
  const { t } = useTranslation();
  const { server } = useMe();
  const [, setParams] = useSearchParams();
  // As JSON, so that a field which was emptied stays empty.
  const user = useDraft('playground user');
  const typedUser = user.value ? (JSON.parse(user.value) as string) : server.hasDemoShop ? DEMO_CUSTOMER : '';
  const playground = usePlayground(agent, typedUser);
  // A conversation belongs to one user.
  const owner = agent.conversationField ? playground.progress?.run : undefined;

  return (
    <>
      <Filters>
        <NativeSelect
          size="xs"
          label={t('common.agent')}
          data={useAgentNames({ submittable: true })}
          value={agent.name}
          onChange={({ target }) => setParams({ agent: target.value })}
        />
        <TextInput
          size="xs"
          label={t('playground.user')}
          withAsterisk={agent.requiresUser}
          readOnly={Boolean(owner)}
          value={owner ? (owner.userId ?? '') : typedUser}
          onChange={({ target }) => user.set(JSON.stringify(target.value))}
        />
      </Filters>
      {agent.name === DEMO_AGENT && server.models.length === 0 && (
        <Alert color="gray" role="note" py="xs" icon={<Info size={18} />}>
          {t('playground.byRules')}
        </Alert>
      )}
      {agent.lacks.length > 0 && (
        <Alert color="gray" role="note" py="xs" icon={<TriangleAlert size={18} />} title={t('playground.notSetUp')}>
          {agent.lacks.map((lack) => (
            <div key={lack}>{lack}</div>
          ))}
        </Alert>
      )}
      <Grid>
        <Grid.Col span={{ base: 12, md: 6 }}>
          <Stack>
            {agent.conversationField ? (
              <Chat agent={agent} playground={playground} />
            ) : (
              <InputForm agent={agent} playground={playground} />
            )}
            {playground.progress && (
              <LatestRun progress={playground.progress} isChat={Boolean(agent.conversationField)} />
            )}
          </Stack>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 6 }}>
          <AgentGraph diagram={agent.graph} progress={playground.progress} />
        </Grid.Col>
      </Grid>
    </>
  );
}
