import { Alert, Button, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { CircleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { WebhookView } from '../../api/types.ts';
import { transport } from '../http/client.ts';
import { notify, notifyFailure } from '../ui/failure.tsx';
import { formatTime } from '../ui/format.ts';

export function FailingNotice({ webhook: { id, url, failing } }: { webhook: WebhookView }): ReactNode {
  const { t } = useTranslation();
  const resend = useMutation({
    mutationFn: () => transport.post<{ resent: number }>(`/webhooks/${id}/resend`),
    onSuccess: ({ resent }) => notify(t('webhooks.resent', { count: resent })),
    onError: notifyFailure,
  });
  if (!failing) return null;
  return (
    <Alert
      color="red"
      icon={<CircleAlert size={18} />}
      title={t('webhooks.failing', { count: failing.count, time: formatTime(failing.since) })}
    >
      <Text className="prose">
        {url}: {failing.lastError}
      </Text>
      <Button variant="default" size="xs" mt="xs" loading={resend.isPending} onClick={() => resend.mutate()}>
        {t('webhooks.resendAll')}
      </Button>
    </Alert>
  );
}
