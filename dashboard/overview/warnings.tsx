import { Alert, Anchor } from '@mantine/core';
import { CircleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { AgentView, WebhookView } from '../../api/types.ts';
import type { Page } from '../../client/index.ts';
import { withQuery } from '../../client/transport.ts';
import { useResource } from '../http/use-resource.ts';
import { useMay } from '../shell/session.ts';

/** What keeps work from moving, and that no chart would show. */
export function Warnings({ workersAlive, everyMs }: { workersAlive: number; everyMs: number }): ReactNode {
  const { t } = useTranslation();
  const live = { isLive: true, everyMs };
  const agents = useResource<Page<AgentView>>('/agents', live).data?.data ?? [];
  const webhooks = useResource<Page<WebhookView>>(useMay('administer') ? '/webhooks' : null, live).data?.data ?? [];
  const paused = agents.filter(({ isPaused, isInternal }) => isPaused && !isInternal);
  const warnings = new Map([
    ...paused.map(
      ({ name, version }) =>
        [t('overview.paused', { name }), withQuery('/agents', { agent: `${name}@${version}` })] as const,
    ),
    ...webhooks.flatMap(({ id, url, failing }) =>
      failing ? [[t('overview.webhookFails', { host: new URL(url).host || url }), `/webhooks/${id}`] as const] : [],
    ),
  ]);
  return (
    <>
      {workersAlive === 0 && (
        <Alert color="red" icon={<CircleAlert size={18} />} title={t('overview.noWorker')}>
          {t('overview.noWorkerHint')}
        </Alert>
      )}
      {[...warnings].map(([text, place]) => (
        <Alert key={place} color="yellow" icon={<CircleAlert size={18} />} py="sm">
          <Anchor component={Link} to={place} c="inherit" underline="always">
            {text}
          </Anchor>
        </Alert>
      ))}
    </>
  );
}
