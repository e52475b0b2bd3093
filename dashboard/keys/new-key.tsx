import { NativeSelect, Radio, Stack, TextInput } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { transport } from '../http/client.ts';
import { useMay, useMe } from '../shell/session.ts';
import type { CreateProps } from '../ui/create-button.tsx';
import { Dialog } from '../ui/dialog.tsx';

const ROLES = ['approver', 'viewer', 'client', 'admin'] as const;
const LIFETIMES_IN_DAYS = [1, 7, 30, 90, 365];
const DAY_MS = 86_400_000;

export function NewKeyDialog({ onClose, onDone }: CreateProps): ReactNode {
  const { t } = useTranslation();
  const spansTenants = useMay('operate');
  const [name, setName] = useInputState('');
  const [role, setRole] = useInputState<string>('approver');
  const [tenant, setTenant] = useInputState(useMe().tenant);
  const [groups, setGroups] = useInputState('');
  const [days, setDays] = useInputState('');
  // A second try must send the same body, or it would make a second key.
  const [openedAt] = useState(Date.now);
  const request = {
    name,
    role,
    tenant,
    groups: groups.split(/[,，、]/).filter((group) => group.trim()),
    expiresAt: days ? new Date(openedAt + Number(days) * DAY_MS).toISOString() : undefined,
  };
  const lifetimes = LIFETIMES_IN_DAYS.map((each) => ({
    value: String(each),
    label: each === 1 ? t('people.tomorrow') : t('people.days', { days: each }),
  }));

  return (
    <Dialog
      title={t('keys.new')}
      verb={t('common.create')}
      action={() => transport.post<{ name: string; key: string }>('/keys', request)}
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
      <TextInput label={t('people.groups')} description={t('people.groupsHint')} value={groups} onChange={setGroups} />
      <NativeSelect
        label={t('people.lifetime')}
        data={[{ value: '', label: t('people.never') }, ...lifetimes]}
        value={days}
        onChange={setDays}
      />
      {spansTenants && <TextInput label={t('keys.tenant')} required value={tenant} onChange={setTenant} />}
    </Dialog>
  );
}
