import { Radio, Stack, TextInput } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { transport } from '../http/client.ts';
import { useMay, useMe } from '../shell/session.ts';
import type { CreateProps } from '../ui/create-button.tsx';
import { Dialog } from '../ui/dialog.tsx';

const ROLES = ['approver', 'viewer', 'client', 'admin'] as const;

export function NewKeyDialog({ onClose, onDone }: CreateProps): ReactNode {
  const { t } = useTranslation();
  const spansTenants = useMay('operate');
  const [name, setName] = useInputState('');
  const [role, setRole] = useInputState<string>('approver');
  const [tenant, setTenant] = useInputState(useMe().tenant);

  return (
    <Dialog
      title={t('keys.new')}
      verb={t('common.create')}
      action={() => transport.post<{ name: string; key: string }>('/keys', { name, role, tenant })}
      onClose={onClose}
      onDone={(made) => onDone({ title: t('keys.secretOf', { name: made.name }), secret: made.key })}
    >
      <TextInput
        label={t('keys.name')}
        description={t('keys.nameHint')}
        required
        data-autofocus
        value={name}
        onChange={setName}
      />
      <Radio.Group label={t('keys.role')} value={role} onChange={setRole}>
        <Stack gap="xs" mt={6}>
          {ROLES.map((each) => (
            <Radio key={each} value={each} label={t(`role.${each}`)} description={t(`keys.may.${each}`)} />
          ))}
        </Stack>
      </Radio.Group>
      {spansTenants && <TextInput label={t('keys.tenant')} required value={tenant} onChange={setTenant} />}
    </Dialog>
  );
}
