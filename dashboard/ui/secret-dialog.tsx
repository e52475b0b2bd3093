import { Button, Modal, Paper, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Copyable } from './copyable.tsx';

/** For a secret that the server shows only once, so a stray click does not close it. */
export function SecretDialog({
  title,
  secret,
  onClose,
}: {
  title: string;
  secret: string;
  onClose: () => void;
}): ReactNode {
  const { t } = useTranslation();
  return (
    <Modal opened title={title} onClose={onClose} size="lg" closeOnClickOutside={false} withCloseButton={false}>
      <Stack>
        <Text>{t('secret.hint')}</Text>
        <Paper p="sm" bg="var(--ground)">
          <Copyable text={secret} />
        </Paper>
        <Button ml="auto" onClick={onClose}>
          {t('secret.done')}
        </Button>
      </Stack>
    </Modal>
  );
}
