import { Anchor, Group, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { Thread } from '../../client/index.ts';
import { useResource } from '../http/use-resource.ts';
import { Conversation, useSpokenMessages } from '../ui/conversation.tsx';
import { Copyable } from '../ui/copyable.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Panel } from '../ui/panel.tsx';
import { Facts } from '../ui/values.tsx';
import { EraseButton } from './erase.tsx';

export function ThreadPanel({ id }: { id: string }): ReactNode {
  const { t } = useTranslation();
  const query = useResource<Thread>(`/threads/${encodeURIComponent(id)}`);
  const messages = useSpokenMessages(query.data);
  const aside = (
    <Group gap="sm">
      <Anchor component={Link} to={`/runs?threadId=${id}`}>
        {t('run.sameThread')}
      </Anchor>
      <EraseButton of="threads" id={id} />
    </Group>
  );
  return (
    <Loaded query={query}>
      {({ agent, userId, key }) => (
        <Panel title={agent} aside={aside}>
          <Stack p="md">
            <Facts
              of={[
                [t('common.user'), userId],
                [t('search.threadKey'), key],
                [t('runs.thread'), <Copyable key="id" text={id} />],
              ]}
            />
            {messages.length > 0 && <Conversation messages={messages} />}
          </Stack>
        </Panel>
      )}
    </Loaded>
  );
}
