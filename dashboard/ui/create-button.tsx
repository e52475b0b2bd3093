import { Button, Modal, Paper, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Plus } from 'lucide-react';
import { useState, type FC, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Copyable } from './copyable.tsx';

/** What the server shows only once. */
interface Secret {
  title: string;
  secret: string;
}

export interface CreateProps {
  onClose: () => void;
  onDone: (secret: Secret) => void;
}

/** Opens the dialog that creates a key or a webhook, and then shows its secret. */
export function CreateButton({ label, dialog: Create }: { label: string; dialog: FC<CreateProps> }): ReactNode {
  const [isCreating, { open, close }] = useDisclosure();
  const [created, setCreated] = useState<Secret>();
  return (
    <>
      <Button size="xs" leftSection={<Plus size={14} />} onClick={open}>
        {label}
      </Button>
      {isCreating && <Create onClose={close} onDone={setCreated} />}
      {created && <SecretDialog {...created} onClose={() => setCreated(undefined)} />}
    </>
  );
}

/** A stray click does not close it. */
function SecretDialog({ title, secret, onClose }: Secret & { onClose: () => void }): ReactNode {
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
