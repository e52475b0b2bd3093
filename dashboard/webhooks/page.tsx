import { Anchor, Badge, Button, Group, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Plus, Webhook } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { CreatedWebhook, WebhookView } from '../../api/types.ts';
import { transport } from '../http/client.ts';
import { useList } from '../http/use-list.ts';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Empty } from '../ui/empty.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { SecretDialog } from '../ui/secret-dialog.tsx';
import { Time } from '../ui/time.tsx';
import { NewWebhookDialog } from './new-webhook.tsx';

export function Component(): ReactNode {
  const { t } = useTranslation();
  const list = useList<WebhookView>('/webhooks', {}, { isLive: false });
  const [isCreating, creating] = useDisclosure();
  const [created, setCreated] = useState<CreatedWebhook>();
  const [doomed, setDoomed] = useState<WebhookView>();
  const columns: Column<WebhookView>[] = [
    {
      title: t('webhooks.url'),
      cell: ({ id, url, description }) => (
        <>
          <Anchor component={Link} to={id} className="prose">
            {url}
          </Anchor>
          {description && (
            <Text c="dimmed" className="prose">
              {description}
            </Text>
          )}
        </>
      ),
    },
    {
      title: t('webhooks.events'),
      cell: ({ events }) => (
        <Group gap={4}>
          {events.map((event) => (
            <Badge key={event} color="gray">
              {event}
            </Badge>
          ))}
        </Group>
      ),
    },
    { title: t('common.created'), cell: ({ createdAt }) => <Time at={createdAt} /> },
    {
      title: t('common.actions'),
      head: null,
      cell: (webhook) => (
        <Button variant="default" size="xs" onClick={() => setDoomed(webhook)}>
          {t('webhooks.delete')}
        </Button>
      ),
    },
  ];

  return (
    <Page
      title={t('section.webhooks')}
      hint={t('webhooks.hint')}
      actions={
        <Button size="xs" leftSection={<Plus size={14} />} onClick={creating.open}>
          {t('webhooks.new')}
        </Button>
      }
    >
      <Paged list={list} empty={<Empty icon={Webhook} title={t('webhooks.none')} hint={t('webhooks.noneHint')} />}>
        {(webhooks) => <DataTable items={webhooks} keyOf={({ id }) => id} columns={columns} />}
      </Paged>
      {isCreating && <NewWebhookDialog onClose={creating.close} onDone={setCreated} />}
      {created && (
        <SecretDialog title={t('webhooks.secret')} secret={created.secret} onClose={() => setCreated(undefined)} />
      )}
      {doomed && (
        <Dialog
          title={t('webhooks.deleteTitle')}
          verb={t('webhooks.delete')}
          action={() => transport.json({ method: 'DELETE', path: `/webhooks/${doomed.id}` })}
          onClose={() => setDoomed(undefined)}
          isDestructive
        >
          <Text fw={500} className="prose">
            {doomed.url}
          </Text>
          <Text>{t('webhooks.deleteHint')}</Text>
        </Dialog>
      )}
    </Page>
  );
}
