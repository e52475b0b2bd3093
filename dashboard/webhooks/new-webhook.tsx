import { Checkbox, SimpleGrid, TextInput } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { CreatedWebhook, WebhookEventType } from '../../api/types.ts';
import { transport } from '../http/client.ts';
import type { CreateProps } from '../ui/create-button.tsx';
import { Dialog } from '../ui/dialog.tsx';

/** Whether each is ticked at first. As a record, so that the compiler notices a type that is missing. */
const IS_TICKED: Record<string, boolean> = {
  'approval.requested': true,
  'approval.overdue': true,
  'approval.settled': true,
  'handoff.opened': true,
  'effect.unknown': true,
  'run.finished': true,
  'approval.changed': false,
  'handoff.released': false,
  'effect.resolved': false,
} satisfies Record<WebhookEventType, boolean>;
const EVENTS = Object.keys(IS_TICKED);

export function NewWebhookDialog({ onClose, onDone }: CreateProps): ReactNode {
  const { t } = useTranslation();
  const [url, setUrl] = useInputState('');
  const [description, setDescription] = useInputState('');
  const [events, setEvents] = useState(EVENTS.filter((event) => IS_TICKED[event]));
  const action = (): Promise<CreatedWebhook> =>
    transport.post('/webhooks', { url, events, description: description || undefined });

  return (
    <Dialog
      title={t('webhooks.new')}
      verb={t('common.create')}
      action={action}
      onClose={onClose}
      onDone={({ secret }) => onDone({ title: t('webhooks.secret'), secret })}
    >
      <TextInput type="url" label={t('webhooks.url')} required data-autofocus value={url} onChange={setUrl} />
      <TextInput label={t('webhooks.description')} value={description} onChange={setDescription} />
      <Checkbox.Group label={t('webhooks.events')} value={events} onChange={setEvents}>
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xs" mt={6}>
          {EVENTS.map((event) => (
            <Checkbox key={event} value={event} label={event} />
          ))}
        </SimpleGrid>
      </Checkbox.Group>
    </Dialog>
  );
}
